package sparkmr;

import java.io.EOFException;
import java.io.IOException;
import java.math.BigInteger;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.WritableUtils;
import org.apache.hadoop.io.compress.BZip2Codec;
import org.apache.hadoop.io.compress.CompressionCodec;

/** Finds the files that are cut off in a way that Hadoop's readers take for the end of the data. */
public class FileEnds {
  static final int SEQUENCE_FILE_MAGIC = 0x53455106; // "SEQ", and version 6.
  static final int SYNC_MARK_SIZE = 20;
  static final int BUFFERS_IN_A_BLOCK = 4; // The keys' sizes, the keys, the values' sizes, the values.

  /** Fails if a compressed file is cut off where its codec would not notice. */
  static void checkCompressed(FileSystem fs, Path file, CompressionCodec codec) throws IOException {
    long length = fs.getFileStatus(file).getLen();
    // Every codec writes a few bytes even for no data.
    if (length == 0) throw new IOException("the file is empty");
    if (codec instanceof BZip2Codec) checkBzip2(fs, file, length);
  }

  /**
   * Fails unless a file starts and ends as bzip2 does. Hadoop only searches for blocks, so it takes
   * any other file for an empty one, and one that is cut between two blocks for a whole one.
   */
  static void checkBzip2(FileSystem fs, Path file, long length) throws IOException {
    byte[] start = new byte[3], end = new byte[11];
    if (length < start.length + end.length) throw new IOException("it is too short for bzip2");
    FSDataInputStream in = fs.open(file);
    try {
      in.readFully(0, start);
      in.readFully(length - end.length, end);
    } finally {
      in.close();
    }
    if (!new String(start, "ISO-8859-1").equals("BZh")) throw new IOException("not a bzip2 file");
    // The end is a mark of 48 bits, a checksum of 32, and up to 7 bits that fill the last byte.
    for (int padding = 0; padding < 8; padding++) {
      long mark = new BigInteger(1, end).shiftRight(32 + padding).longValue() & 0xFFFFFFFFFFFFL;
      if (mark == 0x177245385090L) return;
    }
    throw new IOException("it lacks bzip2's end mark");
  }

  public static boolean isSequenceFile(FileSystem fs, Path file) throws IOException {
    FSDataInputStream in = fs.open(file);
    try {
      return in.readInt() == SEQUENCE_FILE_MAGIC;
    } catch (EOFException tooShort) {
      return false;
    } finally {
      in.close();
    }
  }

  /**
   * Fails if a block-compressed SequenceFile ends inside a block, which Hadoop's reader drops with
   * no error. The reader does fail on the other kinds of SequenceFile.
   */
  static void checkSequenceFile(FileSystem fs, Path file, Configuration conf) throws IOException {
    long length = fs.getFileStatus(file).getLen();
    long position;
    SequenceFile.Reader reader = new SequenceFile.Reader(fs, file, conf);
    try {
      if (!reader.isBlockCompressed()) return;
      position = blockNearTheEnd(reader, length);
    } finally {
      reader.close();
    }
    FSDataInputStream in = fs.open(file);
    try {
      while (position < length) position = endOfBlock(in, position);
    } catch (EOFException error) {
      position = Long.MAX_VALUE;
    } finally {
      in.close();
    }
    if (position > length) throw new IOException("the file is cut off in the middle of a block");
  }

  /** Returns where one of the last blocks starts, or the file's length if it has only a header. */
  static long blockNearTheEnd(SequenceFile.Reader reader, long length) throws IOException {
    long firstBlock = reader.getPosition();
    for (long distance = 64; length - distance > firstBlock; distance *= 4) {
      reader.sync(length - distance);
      if (reader.getPosition() < length) return reader.getPosition();
    }
    return firstBlock;
  }

  /** A block is a sync mark, its number of records, and then its buffers, each after its size. */
  static long endOfBlock(FSDataInputStream in, long start) throws IOException {
    in.seek(start + SYNC_MARK_SIZE);
    WritableUtils.readVInt(in);
    long position = in.getPos();
    for (int buffer = 0; buffer < BUFFERS_IN_A_BLOCK; buffer++) {
      in.seek(position);
      int size = WritableUtils.readVInt(in);
      if (size < 0) throw new IOException("a block of the SequenceFile is corrupt");
      position = in.getPos() + size;
    }
    return position;
  }
}
