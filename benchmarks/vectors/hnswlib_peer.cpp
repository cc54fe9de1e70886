// Drives hnswlib with no interpreter in the way.
//
//   hnswlib_peer build FOLDER DIMENSIONS THREADS [INDEX]   prints the seconds that adding took
//   hnswlib_peer serve FOLDER DIMENSIONS INDEX             answers as protocol.py describes
#include <atomic>
#include <chrono>
#include <ctime>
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

// A Bitmap is a filter that was prepared before the clock started.
struct Bitmap : hnswlib::BaseFilterFunctor {
  std::vector<bool> passes;

  Bitmap(size_t count, size_t share) {
    for (size_t row = 0; row < count; row++) passes.push_back(row % 1000 < share);
  }
  bool operator()(hnswlib::labeltype row) override { return passes[row]; }
};

template <typename T>
void print(const char* key, const T* values, size_t count) {
  std::cout << '"' << key << "\":[";
  for (size_t i = 0; i < count; i++) std::cout << (i ? "," : "") << values[i];
  std::cout << "],";
}

void serve(const std::string& folder, size_t dimensions, const std::string& path) {
  const auto queries = load(folder + "/queries.f32");
  const size_t total = queries.size() / dimensions;
  hnswlib::InnerProductSpace space(dimensions);
  Index index(&space, path);
  std::cout << R"([{"family":"hnswlib","name":"M 16","knob":"ef","least":10,"most":4096,"shares":[1000,100,10,1]}])" << std::endl;
  for (size_t variant, ef, count, share, clients; std::cin >> variant >> ef >> count >> share >> clients;) {
    index.setEf(ef);
    Bitmap filter(index.getCurrentElementCount(), share);
    std::vector<double> seconds(clients * count);
    std::vector<long> rows(clients * count * kTop, -1);
    const auto client = [&](size_t number) {
      for (size_t i = 0; i < count; i++) {
        const size_t q = (i + number * count / clients) % count * total / count, slot = number * count + i;
        const auto start = Clock::now();
        auto found = index.searchKnn(&queries[q * dimensions], kTop, share < 1000 ? &filter : nullptr);
        seconds[slot] = since(start);
        for (; !found.empty(); found.pop()) rows[slot * kTop + found.size() - 1] = found.top().second;
      }
    };
    const auto before = std::clock();
    std::vector<std::thread> others;
    for (size_t number = 1; number < clients; number++) others.emplace_back(client, number);
    client(0);
    for (auto& other : others) other.join();
    const double used = double(std::clock() - before) / CLOCKS_PER_SEC / clients;
    std::cout << '{';
    print("seconds", seconds.data(), seconds.size());
    print("rows", rows.data(), count * kTop);
    std::cout << R"("processor_seconds":)" << used << '}' << std::endl;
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
