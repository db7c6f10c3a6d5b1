package sparkmr;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.RecordReader;

/** The ways in which BlockReader gets a split's records, each behind the one class Source. */
public class Sources {
  /** One split's records. */
  abstract static class Source {
    Object key, value;
    long skipped;
    /** Whether the latest record is a line that had no end, and whether the file began with a BOM. */
    boolean lacksLineEnd, hadBom;
    Closeable closer;

    abstract boolean next() throws Exception;

    /** How much of the split it has read, from 0 to 1. */
    float progress() throws Exception {
      return 0;
    }

    /** Whether it read up to this byte of the file. Those that cannot tell say that they did. */
    boolean reached(long end) throws IOException {
      return true;
    }
  }

  /** A piece of a file that Python has cut. It is read from its first byte to its last. */
  public static class Piece extends FileSplit {
    public Piece() {}

    Piece(Path file, long start, long length) {
      super(file, start, length, new String[0]);
    }
  }

  /** A Piece's bytes or a whole file's, decompressed, a megabyte to a record. */
  static class RawSource extends Source {
    final FSDataInputStream file;
    final FileSplit split;
    final InputStream in;
    final CompressionCodec codec;
    final byte[] buffer = new byte[1 << 20];
    long position, end = Long.MAX_VALUE;

    RawSource(FileSystem fs, FileSplit split, CompressionCodec codec) throws IOException {
      this.codec = codec;
      this.split = split;
      file = fs.open(split.getPath());
      if (codec != null && split.getStart() > 0) throw new IOException("it is compressed, and cannot be cut");
      if (codec == null && split instanceof Piece) {
        position = split.getStart();
        end = position + split.getLength();
        file.seek(position);
      }
      in = codec == null ? (InputStream) file : codec.createInputStream(file);
      closer = in;
      value = new Text();
    }

    boolean next() throws Exception {
      int wanted = (int) Math.min((long) buffer.length, end - position), size = 0, count = 0;
      while (size < wanted && (count = in.read(buffer, size, wanted - size)) >= 0) size += count;
      ((Text) value).set(buffer, 0, size);
      position += size;
      return size > 0;
    }

    float progress() throws IOException {
      return (float) (file.getPos() - split.getStart()) / Math.max(split.getLength(), 1L);
    }

    boolean reached(long end) {
      return codec != null || position >= end;
    }
  }

  /** One record, which says where FileServer offers the split's file. */
  static class ServedSource extends Source {
    boolean isSent;

    ServedSource(String address) {
      value = new Text(address);
    }

    boolean next() {
      boolean isFirst = !isSent;
      isSent = true;
      return isFirst;
    }
  }

  /** Any RecordReader of the old API, org.apache.hadoop.mapred. */
  static class OldSource extends Source {
    final RecordReader reader;

    OldSource(RecordReader reader) {
      this.reader = reader;
      closer = (Closeable) reader;
      key = reader.createKey();
      value = reader.createValue();
    }

    boolean next() throws Exception {
      return reader.next(key, value);
    }

    float progress() throws Exception {
      return reader.getProgress();
    }
  }

  /** Any RecordReader of the new API, org.apache.hadoop.mapreduce. */
  static class NewSource extends Source {
    final org.apache.hadoop.mapreduce.RecordReader reader;

    NewSource(org.apache.hadoop.mapreduce.RecordReader reader) {
      this.reader = reader;
      closer = reader;
    }

    boolean next() throws Exception {
      if (!reader.nextKeyValue()) return false;
      key = reader.getCurrentKey();
      value = reader.getCurrentValue();
      return true;
    }

    float progress() throws Exception {
      return reader.getProgress();
    }
  }

  /** Lines, with long ones refused as they are read, or skipped and counted where that was asked. */
  static class LineSource extends OldSource {
    static final int BOM_SIZE = 3;
    final LongWritable offset = new LongWritable();
    final Text line = new Line();
    final long limit, skipFrom;
    final String begin, end;
    final boolean countsFileBytes;

    LineSource(RecordReader reader, JobConf conf, boolean countsFileBytes) {
      super(reader);
      this.countsFileBytes = countsFileBytes;
      limit = conf.getLong("sparkmr.record.maxsize", 0);
      skipFrom = conf.getLong("sparkmr.line.maxlength", Long.MAX_VALUE);
      begin = conf.get("sparkmr.xml.begin");
      end = conf.get("textinputformat.record.delimiter");
      key = begin == null ? (Object) offset : (Object) new Text();
      value = begin == null ? line : new Text();
    }

    class Line extends Text {
      public void append(byte[] bytes, int start, int length) {
        if (getLength() >= skipFrom) return;
        if (getLength() + (long) length > limit && skipFrom > limit) {
          throw new IllegalStateException("record over " + limit + " bytes at byte " + offset.get());
        }
        super.append(bytes, start, length);
      }
    }

    boolean next() throws Exception {
      while (reader.next(offset, line)) {
        if (skipFrom < Long.MAX_VALUE && reader.getPos() - offset.get() >= skipFrom) skipped++;
        else if (begin == null ? plainLine() : element()) return true;
      }
      return false;
    }

    boolean reached(long end) throws IOException {
      return !countsFileBytes || reader.getPos() >= end;
    }

    /** Hadoop takes a BOM and the line end off. What it has taken shows in the bytes that it used. */
    boolean plainLine() throws IOException {
      long takenOff = reader.getPos() - offset.get() - line.getLength();
      boolean isOnlyDelimiter = end != null && takenOff == end.getBytes(StandardCharsets.UTF_8).length;
      if (offset.get() == 0 && takenOff >= BOM_SIZE && !isOnlyDelimiter) {
        hadBom = true;
        takenOff -= BOM_SIZE;
      }
      lacksLineEnd = takenOff == 0;
      return true;
    }

    /** For XML the end mark is the line end, and the key runs from the begin mark through it. */
    boolean element() throws IOException {
      int at = line.find(begin);
      byte[] mark = end.getBytes(StandardCharsets.UTF_8);
      if (at < 0) return false;
      if (reader.getPos() - offset.get() < line.getLength() + mark.length) {
        throw new IOException("the file is cut off: its last " + begin + " has no " + end);
      }
      ((Text) key).set(line.getBytes(), at, line.getLength() - at);
      ((Text) key).append(mark, 0, mark.length);
      return true;
    }
  }
}
