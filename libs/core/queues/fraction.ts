function greatestCommonDivisor(a: bigint, b: bigint): bigint {
  while (b !== 0n) [a, b] = [b, a % b];
  return a;
}

const decimalScale = 10 ** 9;

/** An exact, non-negative ratio. In doubles, 29% of 100 is 28. */
export class Fraction {
  static readonly zero = new Fraction(0n, 1n);
  static readonly one = new Fraction(1n, 1n);

  private readonly numerator: bigint;
  private readonly denominator: bigint;
  private rounded: number | undefined;

  private constructor(numerator: bigint, denominator: bigint) {
    const divisor = greatestCommonDivisor(numerator, denominator);
    this.numerator = numerator / divisor;
    this.denominator = denominator / divisor;
  }

  /** A number as it was written, to nine decimals. */
  static of(decimal: number): Fraction {
    return new Fraction(BigInt(Math.round(decimal * decimalScale)), BigInt(decimalScale));
  }

  /** A number with all its digits, however large or small it is. */
  static exactly(decimal: number): Fraction {
    if (Number.isSafeInteger(decimal)) return new Fraction(BigInt(decimal), 1n);
    const [mantissa = '', exponent] = decimal.toExponential().split('e');
    const digits = mantissa.replace('.', '');
    const shift = BigInt(Number(exponent) + 1 - digits.length);
    return shift < 0n
      ? new Fraction(BigInt(digits), 10n ** -shift)
      : new Fraction(BigInt(digits) * 10n ** shift, 1n);
  }

  static percent(percent: number): Fraction {
    return new Fraction(BigInt(Math.round(percent * decimalScale)), BigInt(100 * decimalScale));
  }

  plus(other: Fraction): Fraction {
    return new Fraction(
      this.numerator * other.denominator + other.numerator * this.denominator,
      this.denominator * other.denominator,
    );
  }

  /** Never less than zero. */
  minus(other: Fraction): Fraction {
    const numerator = this.numerator * other.denominator - other.numerator * this.denominator;
    return numerator > 0n ? new Fraction(numerator, this.denominator * other.denominator) : Fraction.zero;
  }

  times(other: Fraction): Fraction {
    return new Fraction(this.numerator * other.numerator, this.denominator * other.denominator);
  }

  /** Division by zero gives zero. */
  dividedBy(other: Fraction): Fraction {
    return other.numerator === 0n
      ? Fraction.zero
      : new Fraction(this.numerator * other.denominator, this.denominator * other.numerator);
  }

  atMost(other: Fraction): Fraction {
    return this.numerator * other.denominator <= other.numerator * this.denominator ? this : other;
  }

  /** This part of a whole number, rounded down. */
  partOf(whole: number): number {
    return Number((BigInt(whole) * this.numerator) / this.denominator);
  }

  toNumber(): number {
    return (this.rounded ??=
      Number((this.numerator * 10n ** 15n * 2n + this.denominator) / (this.denominator * 2n)) / 1e15);
  }

  equals(other: Fraction): boolean {
    return this.numerator === other.numerator && this.denominator === other.denominator;
  }
}
