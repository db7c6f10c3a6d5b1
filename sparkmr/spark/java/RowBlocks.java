package sparkmr;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.*;
import net.razorvine.pickle.Pickler;
import org.apache.spark.api.java.function.Function2;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.*;

/**
 * Turns a partition of Spark SQL's rows into its number, and then pickled lists of tuples, for
 * formats/columnar/on_spark.py. PySpark's own pickles make a Row of each, and take several times as long.
 */
public class RowBlocks implements Function2 {
  private static final long serialVersionUID = 1;
  private final StructType schema;

  public RowBlocks(StructType schema) {
    this.schema = schema;
  }

  public Object call(Object number, Object rows) {
    return new Blocks(number.toString().getBytes(StandardCharsets.UTF_8), (Iterator) rows, schema);
  }

  static class Blocks implements Iterator {
    static final int BLOCK_SIZE = 1 << 17, SIZE_OF_A_CELL = 16;
    final Iterator rows;
    final StructType schema;
    byte[] number;
    long size;

    Blocks(byte[] number, Iterator rows, StructType schema) {
      this.number = number;
      this.rows = rows;
      this.schema = schema;
    }

    public boolean hasNext() {
      return number != null || rows.hasNext();
    }

    public Object next() {
      if (number != null) {
        byte[] first = number;
        number = null;
        return first;
      }
      List block = new ArrayList();
      for (size = 0; size < BLOCK_SIZE && rows.hasNext(); ) block.add(plain(rows.next(), schema));
      try {
        boolean findsRepeats = false;
        return new Pickler(findsRepeats).dumps(block);
      } catch (IOException error) {
        throw new UncheckedIOException(error);
      }
    }

    /** A struct becomes a tuple, and a map its keys and its values. Dates and times are numbers. */
    Object plain(Object value, DataType type) {
      size += SIZE_OF_A_CELL;
      if (value == null || value instanceof Number || value instanceof Boolean) return value;
      if (type instanceof UserDefinedType) return plain(value, ((UserDefinedType) type).sqlType());
      if (type instanceof StructType) {
        StructField[] fields = ((StructType) type).fields();
        Object[] cells = new Object[fields.length];
        for (int i = 0; i < cells.length; i++) cells[i] = cell((InternalRow) value, i, fields[i].dataType());
        return cells;
      }
      if (type instanceof ArrayType) return items((ArrayData) value, ((ArrayType) type).elementType());
      if (type instanceof MapType) {
        Object keys = items(((MapData) value).keyArray(), ((MapType) type).keyType());
        return new Object[] {keys, items(((MapData) value).valueArray(), ((MapType) type).valueType())};
      }
      if (value instanceof Decimal) return ((Decimal) value).toJavaBigDecimal();
      if (value instanceof byte[]) {
        size += ((byte[]) value).length;
        return value;
      }
      String text = value.toString();
      size += text.length();
      return text;
    }

    List items(ArrayData array, DataType type) {
      List items = new ArrayList();
      for (int i = 0; i < array.numElements(); i++) items.add(cell(array, i, type));
      return items;
    }

    Object cell(SpecializedGetters cells, int index, DataType type) {
      if (cells.isNullAt(index)) return plain(null, type);
      // `get` is slow to choose by the type, so the commonest types are asked for by name.
      if (type instanceof StringType) return plain(cells.getUTF8String(index), type);
      if (type instanceof LongType) return plain(Long.valueOf(cells.getLong(index)), type);
      if (type instanceof DoubleType) return plain(Double.valueOf(cells.getDouble(index)), type);
      return plain(cells.get(index, type), type);
    }
  }
}
