#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <snappy.h>
#include <zstd.h>

#include <algorithm>
#include <bit>
#include <memory>

#include "decode_support.h"
#include "support/packed.h"

// Inputs are easiest to read when they are joined in place.
// NOLINTBEGIN(performance-inefficient-string-concatenation,bugprone-suspicious-missing-comma)
namespace partingest::testing {
namespace {

using namespace std::string_literals;
using ::testing::HasSubstr;

std::string Little(uint64_t value, int size) {
  std::string bytes;
  for (int i = 0; i < size; ++i, value >>= 8) bytes.push_back(static_cast<char>(value));
  return bytes;
}

std::string Big32(uint64_t value) {
  std::string bytes = Little(value, 4);
  std::ranges::reverse(bytes);
  return bytes;
}

uint8_t* Bytes(std::string& text) { return reinterpret_cast<uint8_t*>(text.data()); }
std::string Crc(std::string text) {
  return Little(crc32_gzip_refl(0, Bytes(text), text.size()), 4);
}

std::string Deflate(std::string text) {
  std::string out(text.size() + 1024, '\0');
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  stream->next_in = Bytes(text);
  stream->avail_in = static_cast<uint32_t>(text.size());
  stream->next_out = Bytes(out);
  stream->avail_out = static_cast<uint32_t>(out.size());
  EXPECT_EQ(isal_deflate_stateless(stream.get()), COMP_OK);
  return out.substr(0, stream->total_out);
}

// With an extra field, a name and a comment.
std::string Gzip(const std::string& text) {
  return "\x1F\x8B\x08\x1C\0\0\0\0\0\x03\x02\0xyname\0note\0"s + Deflate(text) + Crc(text) +
         Little(text.size(), 4);
}

std::string Zstd(const std::string& text) {
  std::string out(ZSTD_compressBound(text.size()) + 4, '\0');
  ZSTD_CCtx* context = ZSTD_createCCtx();
  ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
  out.resize(ZSTD_compress2(context, out.data(), out.size(), text.data(), text.size()));
  ZSTD_freeCCtx(context);
  return out;
}

std::string RawSnappy(const std::string& text) {
  std::string out;
  snappy::Compress(text.data(), text.size(), &out);
  return out;
}

std::string FramedSnappy(std::string text) {
  const uint32_t crc = ~crc32_iscsi(Bytes(text), static_cast<int>(text.size()), 0xFFFFFFFF);
  const std::string chunk = Little(std::rotr(crc, 15) + 0xA282EAD8, 4) + RawSnappy(text);
  return "\xFF\x06\0\0sNaPpY\0"s + Little(chunk.size(), 3) + chunk;
}

std::string HadoopSnappy(const std::string& text) {
  std::string out = Big32(text.size());
  for (const std::string& part : {text.substr(0, 3), text.substr(3)}) {
    out += Big32(RawSnappy(part).size()) + RawSnappy(part);
  }
  return out;
}

std::string Zip(const KeyFields& files, bool deflated, bool streamed) {
  std::string entries;
  std::string directory;
  for (const auto& [name, text] : files) {
    const std::string data = deflated ? Deflate(text) : text;
    const std::string sums = Crc(text) + Little(data.size(), 4) + Little(text.size(), 4);
    const std::string start =
        Little(20, 2) + Little(streamed ? 8 : 0, 2) + Little(deflated ? 8 : 0, 6);
    directory += "PK\x01\x02\x14\x03" + start + sums + Little(name.size(), 14) +
                 Little(entries.size(), 4) + name;
    entries +=
        "PK\x03\x04" + start + (streamed ? Little(0, 12) : sums) + Little(name.size(), 4) + name;
    entries += data + (streamed ? "PK\x07\x08" + sums : "");
  }
  return entries + directory + "PK\x05\x06" + Little(0, 4) + Little(files.size(), 2) +
         Little(files.size(), 2) + Little(directory.size(), 4) + Little(entries.size(), 6);
}

std::string Raw(const std::string& text, const char* filter, const char* options = "") {
  return Packed({{"a", text}}, "raw", filter, options);
}

constexpr const char* kOne = "{\"id\":1}\n";
constexpr const char* kTwo = "{\"id\":2}\n";

TEST(CompressionTest, ALongZstdWindowLiesInAFile) {
  // A frame that asks for a window of 256 MiB, with one raw block.
  const std::string record = R"({"id":"a"})";
  const std::string frame =
      "\x28\xB5\x2F\xFD\x00\x90"s + Little((record.size() << 3) | 1, 3) + record;
  EXPECT_EQ(Outcome(Decode(frame, WithId())), "a");

  const PipelineOptions no_disk = {.limits = {.temp_dir = "/dev/null/spill"}};
  MemoryBytes bytes(frame);
  DecodedObject object({});
  EXPECT_ERROR((*ObjectDecoder::Create(no_disk, {}))->Decode(bytes, {}, object), kResourceExhausted,
               "limits.temp_dir");
}

TEST(CompressionTest, ReadsEveryKindInPiecesOfAnySize) {
  const KeyFields files = {{"d/", ""},
                           {"d/a.csv", "id,v\n1,PK\x07\x08\n"},
                           {"__MACOSX/._a", "junk"},
                           {"d/__MACOSX/a", "junk"},
                           {"d/.a.csv.crc", "junk"},
                           {"b.gz", Gzip(kTwo)}};
  for (const std::string& bytes :
       {Gzip("{\"i") + Gzip("") + Gzip("d\":1}\n") + "\0\0"s + Gzip(kTwo) + "\0\0\0"s,
        Gzip(Gzip(kOne) + Gzip(kTwo)),
        "\x50\x2A\x4D\x18\x02\0\0\0xx"s + Zstd(kOne) + Zstd("") + Zstd(kTwo),
        FramedSnappy(kOne) + "\xFE\x01\0\0x"s + FramedSnappy(kTwo),
        HadoopSnappy(kOne) + HadoopSnappy(kTwo), Zip(files, true, true), Zip(files, true, false),
        Zip(files, false, true), Zip(files, false, false), Raw(kOne, "bzip2") + Raw(kTwo, "bzip2"),
        Raw(kOne, "xz", "compression-level=0") + Raw(kTwo, "xz", "compression-level=0"),
        Raw(kOne, "lz4") + Raw(kTwo, "lz4"), Packed(files, "ustar", "gzip"),
        Gzip(Packed({{"./a", kOne}}, "pax") + Packed({{"b", kTwo}}, "gnutar"))}) {
    for (size_t size = 1; size <= bytes.size(); ++size) {
      ASSERT_EQ(Outcome(Decode(bytes, WithId(), size)), "1 2")
          << ::testing::PrintToString(bytes) << size;
    }
  }
  for (const std::string& bytes : {Gzip(""), Zstd(""), FramedSnappy(""), Big32(0),
                                   Zip({}, true, true), Raw("", "bzip2"), Raw("", "xz")}) {
    EXPECT_EQ(Outcome(Decode(bytes, WithId())), "");
  }
}

TEST(CompressionTest, ReadsContentLargerThanItsBuffers) {
  std::string text;
  for (int n = 0; n < 50'000; ++n) text += "{\"id\":" + std::to_string(n) + "}\n";
  for (const std::string& bytes :
       {Gzip(text), Zstd(text), HadoopSnappy(text), Zip({{"a", text}}, true, true),
        Zip({{"a", text}}, false, true), Raw(text, "bzip2"), Raw(text, "xz"), Raw(text, "lz4"),
        Packed({{"a", text}}, "ustar")}) {
    const DecodedObject object = Decode(bytes + bytes, WithId(), 10'007);
    ASSERT_EQ(object.rows.size(), 100'000) << object.counts.status();
    EXPECT_EQ(object.rows.back().id, "49999");
  }
}

TEST(CompressionTest, TruncationAndTrailingGarbageAreDataLoss) {
  for (const std::string& bytes : {Gzip(kOne), Zstd(kOne), FramedSnappy(kOne), HadoopSnappy(kOne),
                                   Zip({{"a", kOne}}, true, true), Zip({{"a", kOne}}, false, true),
                                   Raw(kOne, "bzip2"), Raw(kOne, "xz"), Raw(kOne, "lz4")}) {
    for (size_t size = 11; size < bytes.size(); ++size) {
      EXPECT_ERROR(Decode(bytes.substr(0, size), WithId()).counts, kDataLoss, "truncated") << size;
    }
    EXPECT_ERROR(Decode(bytes + "garbage", WithId()).counts, kDataLoss);
  }
  const std::string tar = Packed({{"a", kOne}, {"b", kTwo}}, "ustar");
  for (size_t size = 300; size < size_t{5} * 512; size += 4) {
    EXPECT_ERROR(Decode(tar.substr(0, size), WithId()).counts, kDataLoss, "truncated") << size;
  }
  EXPECT_ERROR(Decode(tar + "garbage", WithId()).counts, kDataLoss, "garbage");
}

TEST(CompressionTest, NamesTheArchiveOrMemberThatItCannotRead) {
  EXPECT_ERROR(Decode(Zip({{"a", kOne}, {"d/b.xml", "<?xml"}}, true, true)).counts, kDataLoss,
               "zip member \"d/b.xml\"");
  EXPECT_THAT(Reason(Decode(Packed({{"a", kOne}, {"b", "{}"}}, "ustar"), WithId())),
              HasSubstr("tar member \"b\": the id field"));
  std::string zip = Zip({{"a", kOne}}, false, false);
  zip[6] = 1;
  EXPECT_ERROR(Decode(zip).counts, kDataLoss, "encrypted");
  zip[6] = 0;
  zip[8] = 9;
  EXPECT_ERROR(Decode(zip).counts, kDataLoss, "only deflate");
}

TEST(CompressionTest, AZipFileThatIsPassedOverIsDataLoss) {
  std::string zip = Zip({{"a", kOne}, {"b", kTwo}, {"c", kTwo}}, true, false);
  zip[zip.find("PK\x03\x04", 1)] = 'Q';
  EXPECT_ERROR(Decode(zip, WithId()).counts, kDataLoss, "does not match");
}

TEST(CompressionTest, MembersAreChosenByGlobs) {
  const std::string zip = Zip({{"d/Opens.csv", "id,v\n1,a\n"},
                               {"Jobs.csv", "job,w\n1,b\n"},
                               {"notes.xml", "<?xml"},
                               {"more.tar", Packed({{"Opens.csv", "id,v\n2,a\n"}}, "ustar")}},
                              true, true);
  const auto with = [&](std::vector<std::string> members) {
    return Decode(zip, {.records = {.id = {"id"}, .members = std::move(members)}});
  };
  EXPECT_EQ(Outcome(with({"Opens.csv"})), "1");
  EXPECT_EQ(Outcome(with({"*.tar"})), "2");
  EXPECT_EQ(Outcome(with({"d/*", "more.tar/Opens.*"})), "1 2");
  EXPECT_ERROR(with({"opens.csv"}).counts, kDataLoss,
               "none of its members, such as \"d/Opens.csv\"");
  EXPECT_ERROR(with({}).counts, kDataLoss, "records.members");
  EXPECT_EQ(Outcome(Decode(kOne, {.records = {.id = {"id"}, .members = {"a"}}})), "1");
  EXPECT_THAT(Warnings(Decode(Zip({{"a", "x,y\n1,2\n"}, {"b", "x,z\n1,2\n"}}, true, true))),
              HasSubstr("records.members"));
  EXPECT_EQ(Warnings(Decode(Zip({{"a", "x,y\n1,2\n"}, {"b", "Y,x\n1,2\n"}}, true, true))), "");
}

TEST(CompressionTest, OnlyNamesSayThatDifferentHeadersAreMeant) {
  const std::string zip = Zip({{"a", "x,y\n1,2\n"}, {"b", "x,z\n1,2\n"}}, true, true);
  EXPECT_THAT(Warnings(Decode(zip, {.records = {.members = {"*"}}})), HasSubstr("headers"));
  EXPECT_EQ(Warnings(Decode(zip, {.records = {.members = {"a", "b"}}})), "");
}

TEST(CompressionTest, ANameInUtf8CanBeChosen) {
  std::string zip = Zip({{"送信.json", kOne}}, true, false);
  zip[7] = 8;  // The flag for UTF-8.
  EXPECT_EQ(Outcome(Decode(zip, {.records = {.id = {"id"}, .members = {"送*"}}})), "1");
}

TEST(CompressionTest, EveryKindKeepsToLimitsExpansion) {
  const std::string blanks = kOne + std::string(size_t{80} << 20, '\n');
  for (const std::string& bytes :
       {Raw(blanks, "xz", "compression-level=0"), Packed({{".hidden", blanks}}, "zip")}) {
    EXPECT_ERROR(Decode(bytes).counts, kDataLoss, "limits.expansion");
  }
  const std::string tar = Packed({{"a", blanks.substr(0, size_t{40} << 20)}}, "ustar", "zstd");
  EXPECT_EQ(Outcome(Decode(tar, WithId())), "1");
}

TEST(CompressionTest, ChecksumsAreVerified) {
  const std::string zip = Zip({{"a", kOne}}, false, false);
  for (auto [bytes, from_end] :
       std::vector<std::pair<std::string, size_t>>{{Gzip(kOne), 1},
                                                   {Gzip(kOne), 5},
                                                   {Zstd(kOne), 1},
                                                   {FramedSnappy(kOne), 3},
                                                   {zip, zip.size() - 37}}) {
    bytes[bytes.size() - from_end] ^= 2;
    EXPECT_ERROR(Decode(bytes, WithId()).counts, kDataLoss, "checksum");
  }
}

TEST(DetectionTest, NamesWhatItCannotRead) {
  EXPECT_ERROR(Decode("\x89LZO...").counts, kDataLoss, "lzop");
  EXPECT_ERROR(Decode("\xD0\xCF\x11\xE0...").counts, kDataLoss, "save it as xlsx");
  EXPECT_ERROR(Decode(Workbook({})).counts, kUnimplemented, "xlsx adapter");
  EXPECT_ERROR(Decode("ORC\x0B\0\0\x0A\x03\0"s).counts, kUnimplemented, "orc adapter");
  EXPECT_EQ(Outcome(Decode("ORCID,id\n5,1\n", WithId())), "1");
  EXPECT_ERROR(Decode("BZh91AY&SY...").counts, kDataLoss, "bzip2");
  EXPECT_ERROR(Decode("\xFD\x37zXZ\0..."s).counts, kDataLoss, "xz");
  EXPECT_ERROR(Decode("\x04\x22\x4D\x18...").counts, kDataLoss, "lz4");
  EXPECT_ERROR(Decode("\x89PNG\r\n\x1A\n\0\0\0\rIHDR"s).counts, kDataLoss, "binary");
  EXPECT_ERROR(Decode("PAR1\x15\x04").counts, kUnimplemented, "parquet adapter");
  EXPECT_ERROR(Decode(Gzip("Obj\x01\x04")).counts, kUnimplemented, "avro adapter");
  EXPECT_ERROR(Decode("", {.records = {.format = "xml"}}).counts, kInvalidArgument,
               "records.format");
}

// Its one record is the file's last nine bytes.
class TailDecoder final : public Decoder {
 public:
  absl::Status Decode(Input& input, RecordWriter& out) override {
    PARTINGEST_ASSIGN_OR_RETURN(const uint64_t size, input.Size());
    std::string tail(9, '\0');
    PARTINGEST_RETURN_IF_ERROR(input.ReadAt(size - tail.size(), tail));
    return out.AddJson(tail);
  }
};

TEST(DetectionTest, AFormatIsKnownByItsMagicAndCanReadRangesOfCompressedContent) {
  const std::vector<Format> formats = {
      {"tail", "TAIL", [](const PipelineOptions&) { return std::make_unique<TailDecoder>(); }}};
  for (const std::string& bytes : {"TAIL..."s + kOne, Gzip("TAIL..."s + kOne)}) {
    EXPECT_EQ(Outcome(Decode(bytes, WithId(), 1, {}, formats)), "1");
  }
  EXPECT_ERROR(Decode("TAIL", WithId(), 1, {}, formats).counts, kDataLoss, "truncated");
}

}  // namespace
}  // namespace partingest::testing
// NOLINTEND(performance-inefficient-string-concatenation,bugprone-suspicious-missing-comma)
