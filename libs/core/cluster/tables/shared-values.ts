/** Values that never change, each stored once and named by its place. What is restored from them shares them. */
export class SharedValues<Value> {
  readonly list: Value[] = [];
  private readonly places = new Map<unknown, number>();

  placeOf(value: Value, key: unknown = JSON.stringify(value)): number {
    let place = this.places.get(key);
    if (place === undefined) this.places.set(key, (place = this.list.push(value) - 1));
    return place;
  }
}
