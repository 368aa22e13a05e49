/* THFile. The expected bytes are those that Torch7 writes. */
#include "check.h"

#include <unistd.h>

static char path[] = "/tmp/th_compat_file_XXXXXX";

static void remove_file(void) { unlink(path); }

__attribute__((constructor)) static void make_file(void) {
  close(mkstemp(path));
  atexit(remove_file);
}

/* An empty file that can be read and written, in memory and then on disk. */
#define EACH_MEDIUM(file)                       \
  for (int on_disk = 0; on_disk < 2; on_disk++) \
    for (THFile *file = open_empty(on_disk); file; THFile_free(file), file = NULL)

static THFile *open_empty(bool on_disk) {
  if (on_disk) remove_file();
  return on_disk ? THDiskFile_new(path, "rw", 0) : THMemoryFile_new("rw");
}

#define PUT(file, text) (THFile_writeStringRaw(file, text, sizeof text - 1), THFile_seek(file, 0))
#define CHECK_HOLDS(file, expected) \
  (THFile_seek(file, 0), CHECK_READS(file, "*a", expected), THFile_seek(file, 0))
#define CHECK_READS(file, format, expected) \
  CHECK(reads(file, format, expected, sizeof expected - 1))

static bool reads(THFile *file, const char *format, const char *expected, size_t length) {
  char *text;
  bool same =
      THFile_readStringRaw(file, format, &text) == length && !memcmp(text, expected, length);
  THFree(text);
  return same;
}

TEST(text) {
  EACH_MEDIUM(file) {
    THFile_writeShortRaw(file, (short[]){-32768, 7}, 2);
    THFile_writeLongScalar(file, LONG_MIN);
    THFile_writeCharRaw(file, (THX_CHAR *)"a b", 3);
    THFile_writeFloatRaw(file, (float[]){0.1f, -INFINITY}, 2);
    THFile_writeDoubleScalar(file, -DBL_MIN);
    THFile_writeHalfScalar(file, TH_float2half(1.5f));
    THFile_noAutoSpacing(file);
    THFile_writeIntRaw(file, (int[]){1, 2}, 2);
    CHECK_HOLDS(file,
                "-32768 7\n-9223372036854775808\na b\n0.100000001 -inf\n"
                "-2.2250738585072014e-308\n1.5\n12");
    THFile_autoSpacing(file);
    CHECK(THFile_readShortScalar(file) == -32768 && THFile_readShortScalar(file) == 7);
    CHECK_EQUAL(THFile_readLongScalar(file), LONG_MIN);
    unsigned char letters[3];
    CHECK(THFile_readByteRaw(file, letters, 3) == 3 && !memcmp(letters, "a b", 3));
    CHECK(THFile_readFloatScalar(file) == 0.1f && THFile_readFloatScalar(file) == -INFINITY);
    CHECK_EQUAL(THFile_readDoubleScalar(file), -DBL_MIN);
    CHECK_EQUAL(TH_half2float(THFile_readHalfScalar(file)), 1.5);
    CHECK(THFile_readIntScalar(file) == 12 && !THFile_hasError(file));
  }
}

TEST(text_as_people_type_it) {
  EACH_MEDIUM(file) {
    PUT(file, " \t+3\r\nab\r\n1e2,4.5\rx");
    THX_CHAR letters[2];
    CHECK_EQUAL(THFile_readIntScalar(file), 3);
    CHECK(THFile_readCharRaw(file, letters, 2) == 2 && !memcmp(letters, "ab", 2));
    CHECK(THFile_readDoubleScalar(file) == 100 && THFile_readCharScalar(file) == ',');
    CHECK(THFile_readIntScalar(file) == 4 && THFile_readFloatScalar(file) == 0.5);
    CHECK_READS(file, "*a", "\rx");
  }
}

TEST(a_word_that_is_no_such_number_stays_unread) {
  EACH_MEDIUM(file) {
    PUT(file, "70000 99999999999999999999 x");
    CHECK_REFUSED(THFile_readShortScalar(file), "'70000' is not a Short");
    CHECK_EQUAL(THFile_readIntScalar(file), 70000);
    CHECK_REFUSED(THFile_readLongScalar(file), "is not a Long");
    CHECK_EQUAL(THFile_readDoubleScalar(file), 1e20);
    CHECK_REFUSED(THFile_readDoubleScalar(file), "'x' is not a Double");
    THFile_seek(file, 0);
    for (int i = 0; i < 5000; i++) THFile_writeStringRaw(file, "0", 1);
    THFile_seek(file, 0);
    CHECK_REFUSED(THFile_readDoubleScalar(file), "is not a Double");
    CHECK_EQUAL(THFile_position(file), 0);
  }
}

TEST(byte_orders_and_long_sizes) {
  EACH_MEDIUM(file) {
    THFile_binary(file);
    THDiskFile_bigEndianEncoding(file);
    THFile_writeShortScalar(file, 0x102);
    THFile_writeDoubleScalar(file, 2);
    THDiskFile_longSize(file, 4);
    THFile_writeLongRaw(file, (long[]){-2, 3}, 2);
    CHECK_REFUSED(THFile_writeLongRaw(file, (long[]){1, 1L << 31}, 2), "does not fit");
    THDiskFile_littleEndianEncoding(file);
    THFile_writeIntScalar(file, 0x102);
    CHECK_HOLDS(file, "\1\2\x40\0\0\0\0\0\0\0\xff\xff\xff\xfe\0\0\0\3\2\1\0\0");
    THDiskFile_bigEndianEncoding(file);
    long longs[2];
    CHECK(THFile_readShortScalar(file) == 0x102 && THFile_readDoubleScalar(file) == 2);
    CHECK(THFile_readLongRaw(file, longs, 2) == 2 && longs[0] == -2 && longs[1] == 3);
    CHECK_EQUAL(THFile_readIntScalar(file), 0x2010000);
    CHECK_REFUSED(THMemoryFile_longSize(file, 2), "Invalid long size");
  }
}

TEST(long_storages_in_each_mode) {
  THLongStorage *numbers = OWN_STORAGE(THLongStorage_newWithSize(1000));
  for (long i = 0; i < 1000; i++) numbers->data[i] = (i - 500) * i * i;
  for (int mode = 0; mode < 8; mode++) {
    EACH_MEDIUM(file) {
      if (mode & 1) THFile_binary(file);
      if (mode & 2) THDiskFile_bigEndianEncoding(file);
      if (mode & 4) THDiskFile_longSize(file, 4);
      CHECK_SURVIVES_NO_MEMORY(THFile_writeLong(file, numbers));
      THFile_seek(file, 0);
      THFile_quiet(file);
      THLongStorage *read = OWN_STORAGE(THLongStorage_newWithSize(1001));
      CHECK(THFile_readLong(file, read) == 1000 && THFile_hasError(file));
      CHECK(!memcmp(read->data, numbers->data, 1000 * sizeof(long)));
    }
  }
}

TEST(lines) {
  EACH_MEDIUM(file) {
    PUT(file, "one\n\nt\0o\nlast");
    CHECK_READS(file, "*l", "one"), CHECK_READS(file, "*line", "");
    CHECK_READS(file, "*l", "t\0o"), CHECK_READS(file, "*l", "last");
    char *text, line[3000];
    CHECK_REFUSED(THFile_readStringRaw(file, "*a", &text), "read 0 blocks instead of 1");
    CHECK(!text && THFile_hasError(file));
    CHECK_REFUSED(THFile_readStringRaw(file, "*n", &text), "format must be");
    THFile_writeStringRaw(file, memset(line, 'x', sizeof line), sizeof line);
    THFile_seek(file, 13);
    size_t length;
    CHECK_SURVIVES_NO_MEMORY(length = THFile_readStringRaw(file, "*l", &text));
    CHECK(length == sizeof line && !memcmp(text, line, length));
    THFree(text);
  }
}

TEST(quiet_files_note_failures_but_still_refuse_misuse) {
  EACH_MEDIUM(file) {
    PUT(file, "abc");
    THFile_binary(file);
    CHECK_REFUSED(THFile_readIntScalar(file), "read error: read 0 blocks instead of 1");
    THFile_clearError(file), THFile_quiet(file);
    CHECK(THFile_readIntScalar(file) == 0 && THFile_hasError(file) && THFile_position(file) == 0);
    CHECK_REFUSED(THFile_readIntRaw(file, NULL, 1), "NULL");
    CHECK_REFUSED(THFile_readIntRaw(file, &(int){0}, (size_t)-1), "invalid number");
    CHECK_REFUSED(THFile_readInt(file, OWN_STORAGE(THByteStorage_new())), "expected a Int storage");
    THFile_close(file);
    CHECK(!THFile_isOpened(file));
    CHECK_REFUSED(THFile_close(file), "closed file");
    CHECK_REFUSED(THFile_writeIntScalar(file, 1), "closed file");
  }
}

TEST(opening_on_disk) {
  THFile *file;
  CHECK_SURVIVES_NO_MEMORY(file = THDiskFile_new(path, "w", 0));
  THDiskFile_noBuffer(file);
  CHECK_TEXT(THDiskFile_name(file), path);
  THFile_writeIntScalar(file, 5);
  CHECK_REFUSED(THFile_readIntScalar(file), "write-only");
  CHECK_REFUSED(THMemoryFile_storage(file), "not a memory file");
  THFile *again = THDiskFile_new(path, "rw", 0), *reader = THDiskFile_new(path, "r", 0);
  THFile_seekEnd(again);
  THFile_writeIntScalar(again, 6);
  THFile_synchronize(again);
  CHECK_HOLDS(reader, "5\n6\n");
  CHECK_REFUSED(THFile_writeIntScalar(reader, 1), "read-only");
  THFile_free(file), THFile_free(again), THFile_free(reader);
  remove_file();
  CHECK(!THDiskFile_new(path, "r", 1));
  CHECK_REFUSED(THDiskFile_new(path, "r", 0), "No such file");
  CHECK_REFUSED(THDiskFile_new(path, "a", 1), "file mode");
}

TEST(a_full_disk_is_reported) {
  THFile *file = THDiskFile_new("/dev/full", "w", 0);
  THFile_writeIntScalar(file, 1);
  CHECK_REFUSED(THFile_close(file), "No space left");
  THFile_free(file);
  file = THDiskFile_new("/dev/full", "w", 0);
  THFile_writeIntScalar(file, 1);
  CHECK_REFUSED(THFile_free(file), "No space left");
}

TEST(a_pipe_whose_reader_has_ended_gives_an_error) {
  static char text[1 << 20]; /* more than a pipe holds, so the write outlasts the reader */
  THFile *file = THPipeFile_new("true", "w", 0);
  CHECK_REFUSED(THFile_writeStringRaw(file, text, sizeof text), "Broken pipe");
  THFile_clearError(file);
  THFile_writeIntScalar(file, 1);
  CHECK_REFUSED(THFile_free(file), "Broken pipe");
  file = THPipeFile_new("true", "w", 1);
  CHECK(THFile_writeStringRaw(file, text, sizeof text) < sizeof text && THFile_hasError(file));
  THFile_writeIntScalar(file, 1);
  THFile_free(file);
}

TEST(pipes) {
  char command[100];
  snprintf(command, sizeof command, "tr 1 2 > %s", path);
  THFile *to = THPipeFile_new(command, "w", 0);
  THFile_writeIntScalar(to, 13);
  THFile_close(to);
  snprintf(command, sizeof command, "cat %s", path);
  THFile *from = THPipeFile_new(command, "r", 0);
  CHECK_EQUAL(THFile_readIntScalar(from), 23);
  CHECK_REFUSED(THFile_seek(from, 0), "unable to seek");
  THFile_free(to), THFile_free(from);
  CHECK_REFUSED(THPipeFile_new(command, "rw", 0), "file mode");
}

TEST(memory_files_share_their_storage) {
  THCharStorage *storage = OWN_STORAGE(THCharStorage_newWithSize3('4', '2', 0));
  THFile *file;
  CHECK_SURVIVES_NO_MEMORY(file = THMemoryFile_newWithStorage(storage, "rw"));
  CHECK_EQUAL(THFile_readIntScalar(file), 42);
  CHECK_REFUSED(THFile_seek(file, 3), "unable to seek");
  CHECK_REFUSED(THFile_writeChar(file, storage), "its own storage");
  CHECK_REFUSED(THDiskFile_name(file), "memory file");
  CHECK_SURVIVES_NO_MEMORY(THFile_writeIntScalar(file, 7));
  CHECK(THMemoryFile_storage(file) == storage && storage->size == 5);
  CHECK_TEXT((char *)storage->data, "427\n");
  THCharStorage_resize(storage, 2);
  CHECK_HOLDS(file, "4");
  THFile_free(file);
  CHECK_REFUSED(THMemoryFile_newWithStorage(storage, "r"), "terminated by 0");
  CHECK_REFUSED(THMemoryFile_newWithStorage(OWN_STORAGE(THCharStorage_new()), "r"), "terminated");
  CHECK_SURVIVES_NO_MEMORY(file = THMemoryFile_new("w"));
  THFile_free(file);
}
