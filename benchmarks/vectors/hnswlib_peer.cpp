// Drives hnswlib with no interpreter in the way.
//
//   hnswlib_peer build FOLDER DIMENSIONS THREADS [INDEX]   prints the seconds that adding took
//   hnswlib_peer serve FOLDER DIMENSIONS INDEX             answers as protocol.py describes
#include <atomic>
#include <chrono>
#include <fstream>
#include <iostream>
#include <string>
#include <thread>
#include <vector>

#include "hnswlib/hnswlib.h"

namespace {

using Clock = std::chrono::steady_clock;
using Index = hnswlib::HierarchicalNSW<float>;
constexpr size_t kM = 16, kEfConstruction = 200, kTop = 10;

double since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

std::vector<float> load(const std::string& path) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  if (!file) throw std::runtime_error("cannot read " + path);
  std::vector<float> values(file.tellg() / sizeof(float));
  file.seekg(0).read(reinterpret_cast<char*>(values.data()), values.size() * sizeof(float));
  return values;
}

void build(const std::string& folder, size_t dimensions, int threads, const char* path) {
  const auto base = load(folder + "/base.f32");
  const size_t count = base.size() / dimensions;
  hnswlib::InnerProductSpace space(dimensions);
  const auto start = Clock::now();
  Index index(&space, count, kM, kEfConstruction);
  index.addPoint(base.data(), 0);
  std::atomic<size_t> next{1};
  std::vector<std::thread> workers;
  for (int t = 0; t < threads; t++) {
    workers.emplace_back([&] {
      for (size_t row; (row = next++) < count;) index.addPoint(&base[row * dimensions], row);
    });
  }
  for (auto& worker : workers) worker.join();
  std::cout << since(start) << std::endl;
  if (path) index.saveIndex(path);
}

void serve(const std::string& folder, size_t dimensions, const std::string& path) {
  const auto queries = load(folder + "/queries.f32");
  hnswlib::InnerProductSpace space(dimensions);
  Index index(&space, path);
  std::cout << R"([{"family":"hnswlib","name":"M16","knob":"ef","least":10,"most":4096}])" << std::endl;
  for (size_t variant, ef, count; std::cin >> variant >> ef >> count;) {
    index.setEf(ef);
    std::vector<long> rows(count * kTop, -1);
    const auto start = Clock::now();
    for (size_t q = 0; q < count; q++) {
      for (auto found = index.searchKnn(&queries[q * dimensions], kTop); !found.empty(); found.pop()) {
        rows[q * kTop + found.size() - 1] = found.top().second;
      }
    }
    const double seconds = since(start);
    std::cout << R"({"seconds":)" << seconds << R"(,"rows":[)";
    for (size_t i = 0; i < rows.size(); i++) std::cout << (i ? "," : "") << rows[i];
    std::cout << "]}" << std::endl;
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::string verb = argc >= 5 ? argv[1] : "";
  if (verb == "build") {
    build(argv[2], std::stoul(argv[3]), std::stoi(argv[4]), argv[5]);
  } else if (verb == "serve") {
    serve(argv[2], std::stoul(argv[3]), argv[4]);
  } else {
    std::cerr << "usage: hnswlib_peer build|serve FOLDER DIMENSIONS ...\n";
    return 2;
  }
}
