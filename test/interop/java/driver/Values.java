package driver;

import java.io.File;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.BinaryVector;
import org.apache.paimon.data.Blob;
import org.apache.paimon.data.BlobDescriptor;
import org.apache.paimon.data.Decimal;
import org.apache.paimon.data.GenericArray;
import org.apache.paimon.data.GenericMap;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalArray;
import org.apache.paimon.data.InternalMap;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.data.variant.GenericVariant;
import org.apache.paimon.data.variant.Variant;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.types.ArrayType;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeRoot;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.DecimalType;
import org.apache.paimon.types.MapType;
import org.apache.paimon.types.MultisetType;
import org.apache.paimon.types.RowType;
import org.apache.paimon.types.VectorType;
import org.apache.paimon.utils.RoaringBitmap32;
import org.apache.paimon.utils.RoaringBitmap64;
import org.apache.paimon.utils.UriReader;

/** Paimon's internal values to and from the JSON spelling that support/values.py describes. */
final class Values {
  private static final HexFormat HEX = HexFormat.of().withUpperCase();
  private static final long NANOS_PER_MILLI = 1_000_000;

  private Values() {}

  static Object parse(DataType type, JsonNode json) {
    if (json.isNull()) {
      return null;
    }
    return switch (type.getTypeRoot()) {
      case ARRAY -> parseArray(((ArrayType) type).getElementType(), json);
      case VECTOR -> {
        DataType element = ((VectorType) type).getElementType();
        yield BinaryVector.fromInternalArray(parseArray(element, json), element);
      }
      case MAP, MULTISET -> parseMap(asMap(type), json);
      case ROW -> parseRow((RowType) type, json);
      default -> parseScalar(type, json.asText());
    };
  }

  /** A frame of the video that is the whole file `path`. Paimon 2.0 lacks the class. */
  private static Blob videoFrame(String path, long frame) {
    try {
      Object descriptor =
          Class.forName("org.apache.paimon.data.VideoFrameDescriptor")
              .getConstructors()[0]
              .newInstance(path, 0L, new File(path).length(), frame, -1L, 0L);
      return Blob.fromDescriptor(UriReader.fromFile(LocalFileIO.create()), (BlobDescriptor) descriptor);
    } catch (ReflectiveOperationException failure) {
      throw new IllegalStateException(failure);
    }
  }

  /** Hex; PATH|OFFSET|LENGTH for a column that stores descriptors; or PATH|FRAME for a video frame. */
  private static Blob parseBlob(String text) {
    String[] parts = text.split("\\|");
    if (parts.length == 2) {
      return videoFrame(parts[0], Long.parseLong(parts[1]));
    }
    return parts.length == 3
        ? Blob.fromFile(
            LocalFileIO.create(), parts[0], Long.parseLong(parts[1]), Long.parseLong(parts[2]))
        : Blob.fromData(HEX.parseHex(text));
  }

  /** GEOMETRY and GEOGRAPHY, which Paimon 2.0 lacks, hold bytes as VARBINARY does. */
  private static DataTypeRoot rootOf(DataType type) {
    return type.getTypeRoot().name().startsWith("GEO") ? DataTypeRoot.VARBINARY : type.getTypeRoot();
  }

  static Object parseScalar(DataType type, String text) {
    return switch (rootOf(type)) {
      case BOOLEAN -> Boolean.valueOf(text);
      case TINYINT -> Byte.valueOf(text);
      case SMALLINT -> Short.valueOf(text);
      case INTEGER -> Integer.valueOf(text);
      case BIGINT -> Long.valueOf(text);
      case FLOAT -> Float.valueOf((float) Double.parseDouble(text));
      case DOUBLE -> Double.valueOf(text);
      case DECIMAL -> parseDecimal((DecimalType) type, text);
      case CHAR, VARCHAR -> BinaryString.fromString(text);
      case BINARY, VARBINARY -> HEX.parseHex(text);
      case BLOB -> parseBlob(text);
      case DATE -> Integer.valueOf((int) LocalDate.parse(text).toEpochDay());
      case TIME_WITHOUT_TIME_ZONE ->
          Integer.valueOf((int) (LocalTime.parse(text).toNanoOfDay() / NANOS_PER_MILLI));
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
          Timestamp.fromLocalDateTime(LocalDateTime.parse(text.replace(' ', 'T')));
      case VARIANT -> GenericVariant.fromJson(text);
      default -> throw new IllegalArgumentException(type + " is not a scalar type");
    };
  }

  static GenericRow parseRow(RowType type, JsonNode json) {
    if (json.size() != type.getFieldCount()) {
      throw new IllegalArgumentException(json + " is not a " + type);
    }
    GenericRow row = new GenericRow(json.size());
    for (int i = 0; i < json.size(); i++) {
      row.setField(i, parse(type.getTypeAt(i), json.get(i)));
    }
    return row;
  }

  static String bitmap(JsonNode members, boolean wide) throws IOException {
    if (wide) {
      RoaringBitmap64 bitmap = new RoaringBitmap64();
      members.forEach(member -> bitmap.add(member.asLong()));
      return HEX.formatHex(bitmap.serialize());
    }
    RoaringBitmap32 bitmap = new RoaringBitmap32();
    members.forEach(member -> bitmap.add(member.asInt()));
    return HEX.formatHex(bitmap.serialize());
  }

  private static Decimal parseDecimal(DecimalType type, String text) {
    Decimal value = Decimal.fromBigDecimal(new BigDecimal(text), type.getPrecision(), type.getScale());
    if (value == null) {
      throw new IllegalArgumentException(text + " does not fit " + type);
    }
    return value;
  }

  private static GenericArray parseArray(DataType element, JsonNode json) {
    Object[] items = new Object[json.size()];
    Arrays.setAll(items, i -> parse(element, json.get(i)));
    return new GenericArray(items);
  }

  private static GenericMap parseMap(MapType type, JsonNode json) {
    Map<Object, Object> entries = new LinkedHashMap<>();
    for (JsonNode pair : json) {
      entries.put(parse(type.getKeyType(), pair.get(0)), parse(type.getValueType(), pair.get(1)));
    }
    return new GenericMap(entries);
  }

  private static MapType asMap(DataType type) {
    return type instanceof MultisetType multiset
        ? DataTypes.MAP(multiset.getElementType(), DataTypes.INT())
        : (MapType) type;
  }

  /** Copies a value into plain lists, strings and numbers, so that a reader may reuse its row. */
  static Object spell(DataType type, Object value) {
    if (value == null) {
      return null;
    }
    return switch (rootOf(type)) {
      case BOOLEAN, TINYINT, SMALLINT, INTEGER, BIGINT -> value;
      case FLOAT, DOUBLE -> {
        double number = ((Number) value).doubleValue();
        yield Double.isFinite(number) ? (Object) number : Double.toString(number);
      }
      case DECIMAL -> ((Decimal) value).toBigDecimal().toPlainString();
      case CHAR, VARCHAR -> value.toString();
      case BINARY, VARBINARY -> HEX.formatHex((byte[]) value);
      case BLOB -> HEX.formatHex(((Blob) value).toData());
      case DATE -> LocalDate.ofEpochDay((Integer) value).toString();
      case TIME_WITHOUT_TIME_ZONE -> spellTime(LocalTime.ofNanoOfDay((Integer) value * NANOS_PER_MILLI));
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE -> {
        LocalDateTime moment = ((Timestamp) value).toLocalDateTime();
        yield moment.toLocalDate() + " " + spellTime(moment.toLocalTime());
      }
      case VARIANT -> ((Variant) value).toJson();
      case ARRAY -> spellArray(((ArrayType) type).getElementType(), (InternalArray) value);
      case VECTOR -> spellArray(((VectorType) type).getElementType(), (InternalArray) value);
      case MAP, MULTISET -> spellMap(asMap(type), (InternalMap) value);
      case ROW -> spellRow((RowType) type, (InternalRow) value);
      default -> throw new IllegalArgumentException("no spelling for " + type);
    };
  }

  static List<Object> spellRow(RowType type, InternalRow row) {
    List<Object> fields = new ArrayList<>();
    for (int i = 0; i < type.getFieldCount(); i++) {
      DataType field = type.getTypeAt(i).copy(true);
      fields.add(spell(field, InternalRow.createFieldGetter(field, i).getFieldOrNull(row)));
    }
    return fields;
  }

  private static String spellTime(LocalTime time) {
    return DateTimeFormatter.ISO_LOCAL_TIME.format(time);
  }

  private static List<Object> spellArray(DataType element, InternalArray array) {
    InternalArray.ElementGetter getter = InternalArray.createElementGetter(element);
    List<Object> items = new ArrayList<>();
    for (int i = 0; i < array.size(); i++) {
      items.add(spell(element, getter.getElementOrNull(array, i)));
    }
    return items;
  }

  private static List<Object> spellMap(MapType type, InternalMap map) {
    List<Object> keys = spellArray(type.getKeyType(), map.keyArray());
    List<Object> values = spellArray(type.getValueType(), map.valueArray());
    List<Object> pairs = new ArrayList<>();
    for (int i = 0; i < keys.size(); i++) {
      pairs.add(Arrays.asList(keys.get(i), values.get(i)));
    }
    return pairs;
  }
}
