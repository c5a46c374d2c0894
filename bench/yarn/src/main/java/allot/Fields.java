package allot;

import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.commons.lang3.reflect.MethodUtils;

/** Reaches the few members that Hadoop keeps private. */
final class Fields {
  private Fields() {}

  @SuppressWarnings("unchecked")
  static <Value> Value read(Object owner, String name) {
    try {
      return (Value) FieldUtils.readField(owner, name, true);
    } catch (IllegalAccessException failure) {
      throw new IllegalStateException(failure);
    }
  }

  static void call(Object owner, String method) {
    try {
      MethodUtils.invokeMethod(owner, true, method);
    } catch (ReflectiveOperationException failure) {
      throw new IllegalStateException(failure);
    }
  }

  static void write(Object owner, String name, Object value) {
    try {
      FieldUtils.writeField(owner, name, value, true);
    } catch (IllegalAccessException failure) {
      throw new IllegalStateException(failure);
    }
  }
}
