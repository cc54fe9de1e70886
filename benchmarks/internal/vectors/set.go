// Package vectors holds what the vector and hybrid suites share: the vector sets, the peers'
// processes, and the search for their settings.
// Recall is judged here, in the same way for every side.
package vectors

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/work"
)

// Top is the number of neighbours that a query asks for.
const Top = 10

// Unfiltered is the share of a search with no filter.
const Unfiltered = 1000

// shares are the thousandths of the rows that a search may be filtered to, in the order of
// truth.u32. A row passes if row%1000 is below the share.
var shares = []int{Unfiltered, 100, 10, 1}

func passes(row, share int) bool { return row%Unfiltered < share }

// recipe must change whenever a set would get other vectors.
const recipe = "vectors 2"

// A Set is base vectors, held-out queries, and each query's exact neighbours.
type Set struct {
	Name       string `json:"-"`
	Count      int    `json:"count"`
	Dimensions int    `json:"dimensions"`
	Queries    int    `json:"queries"`

	env           *bench.Env
	dir, inputs   string
	base, queries []float32
	truth         []uint32
}

// sources says what each set is made of. A set with no model is made by make_static.py.
var sources = map[string]struct {
	model             string
	count, dimensions int
}{
	"minilm": {"sentence-transformers/all-MiniLM-L6-v2", 100_000, 384},
	"mpnet":  {"sentence-transformers/all-mpnet-base-v2", 50_000, 768},
	"static": {dimensions: 256},
}

// Ensure returns the set "minilm", "mpnet" or "static", and makes it first if need be.
func Ensure(env *bench.Env, name string) (*Set, error) {
	text, err := env.Corpus()
	if err != nil {
		return nil, err
	}
	if err := install(env); err != nil {
		return nil, err
	}
	s := &Set{Name: name, env: env, dir: filepath.Join(env.Dir, "vectors", name), inputs: recipe + text.SHA256}
	if env.Scale != 1 {
		s.dir += fmt.Sprint("-scale-", env.Scale)
	}
	from := sources[name]
	err = s.step("base.f32", "", func(string) error {
		if from.model == "" {
			return script(env, "make_static.py", text.Path, s.dir, fmt.Sprint(env.Scale)).Run()
		}
		return s.embed(from.model, env.Scaled(from.count))
	})
	if err != nil {
		return nil, err
	}
	err = s.step("meta.json", "", func(string) error { return script(env, "find_truth.py", s.dir, fmt.Sprint(from.dimensions)).Run() })
	if err != nil {
		return nil, err
	}
	return s, readJSON(s.Path("meta.json"), s)
}

func (s *Set) String() string {
	return fmt.Sprintf("%s: %d vectors of %d dimensions", s.Name, s.Count, s.Dimensions)
}

// Path returns the path of a file that belongs to the set.
func (s *Set) Path(name string) string { return filepath.Join(s.dir, name) }

// step makes a file of the set, unless it was made from the same vectors and inputs.
func (s *Set) step(name, inputs string, build func(path string) error) error {
	return work.Step(s.Path(name), s.inputs+inputs, func() error { return build(s.Path(name)) })
}

// Load reads the vectors, which Base, Query and Recall need.
func (s *Set) Load() error {
	if s.base != nil {
		return nil
	}
	s.base, s.queries = make([]float32, s.Count*s.Dimensions), make([]float32, s.Queries*s.Dimensions)
	s.truth = make([]uint32, len(shares)*s.Queries*Top)
	return errors.Join(readRaw(s.Path("base.f32"), s.base), readRaw(s.Path("queries.f32"), s.queries), readRaw(s.Path("truth.u32"), s.truth))
}

// Base returns one base vector.
func (s *Set) Base(row int) []float32 { return s.base[row*s.Dimensions:][:s.Dimensions] }

// Query returns one query's vector.
func (s *Set) Query(q int) []float32 { return s.queries[q*s.Dimensions:][:s.Dimensions] }

// nthQuery returns the number of the ith of count queries. They are taken at even steps, since
// neighbouring questions are on one subject.
func (s *Set) nthQuery(i, count int) int { return i * s.Queries / count }

// Recall returns the part of a Pass's rows that pass the filter and score as well as their query's
// true last neighbour. So ties count, but a repeated or missing row does not.
func (s *Set) Recall(rows []int, share int) float64 {
	const rounding = 1e-6
	truth := s.truth[slices.Index(shares, share)*s.Queries*Top:]
	found, count := 0, len(rows)/Top
	for i := range count {
		q := s.nthQuery(i, count)
		least := s.score(q, int(truth[q*Top+Top-1])) - rounding
		good := map[int]bool{}
		for _, row := range rows[i*Top:][:Top] {
			if row >= 0 && row < s.Count && passes(row, share) && s.score(q, row) >= least {
				good[row] = true
			}
		}
		found += len(good)
	}
	return float64(found) / float64(len(rows))
}

func (s *Set) score(q, row int) (sum float64) {
	base := s.Base(row)
	for i, x := range s.Query(q) {
		sum += float64(x) * float64(base[i])
	}
	return sum
}

func readRaw[T float32 | uint32](path string, into []T) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	for block := range slices.Chunk(into, 1<<18) {
		if err := binary.Read(file, binary.LittleEndian, block); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

func readJSON(path string, into any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

func writeJSON(path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}
