// rabitqlib has no setting for its instructions. It asks these two functions, which a library
// that is loaded before it can answer as a processor without AVX-512 would.
namespace rabitqlib::cpu {

bool has_avx512_core() { return false; }
bool has_avx512_popcnt() { return false; }

}  // namespace rabitqlib::cpu
