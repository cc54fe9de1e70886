package vectors

import (
	"os/exec"
	"strconv"
	"strings"
)

// large is as LARGE in vectors/library.py.
const large = 200_000

// Libraries returns the peers' indexes of the set, with the likely winners first.
func (s *Set) Libraries() []*Index {
	indexes := []*Index{
		s.faiss("scan", "1", "1"),
		s.library("rabitq", "ivf", "2", "1"),
		s.library("rabitq", "symqg", "1", "1"),
		s.library("scann", "tree", "1", "1"),
		s.faiss("ivf", "1", "1"),
	}
	if s.Count > large {
		// The other graphs take too long to build.
		return indexes
	}
	return append(indexes, s.faiss("hnsw", "1", "1"), s.library("usearch", "hnsw", "1", "1"), s.hnswlib())
}

// library returns an index that vectors/NAME_peer.py builds and serves.
func (s *Set) library(name, kind, buildRecipe, searchRecipe string) *Index {
	launch := func(verb string, threads int) launcher {
		return func(path string) (*exec.Cmd, error) {
			cmd := script(s.env, name+"_peer.py", verb, kind, s.dir, path)
			cmd.Env = append(cmd.Env, "OMP_NUM_THREADS="+strconv.Itoa(threads), "OMP_WAIT_POLICY=passive")
			return cmd, nil
		}
	}
	return &Index{
		set: s, name: name + "-" + kind, buildRecipe: buildRecipe, searchRecipe: searchRecipe,
		build: launch("build", s.env.Threads), serve: launch("serve", 1),
	}
}

func (s *Set) faiss(kind, buildRecipe, searchRecipe string) *Index {
	x := s.library("faiss", kind, buildRecipe, searchRecipe)
	x.serveOnAVX2 = func(path string) (*exec.Cmd, error) {
		cmd, err := x.serve(path)
		if err == nil {
			cmd.Env = append(cmd.Env, "FAISS_SIMD_LEVEL=AVX2")
		}
		return cmd, err
	}
	return x
}

func (s *Set) hnswlibCommand(avx2 bool, verb string, args ...string) (*exec.Cmd, error) {
	program, err := compileHnswlib(s.env, avx2)
	return command(program, append([]string{verb, s.dir, strconv.Itoa(s.Dimensions)}, args...)...), err
}

func (s *Set) hnswlib() *Index {
	return &Index{
		set: s, name: "hnswlib", buildRecipe: "1", searchRecipe: "1",
		build: func(path string) (*exec.Cmd, error) {
			return s.hnswlibCommand(false, "build", strconv.Itoa(s.env.Threads), path)
		},
		serve:       func(path string) (*exec.Cmd, error) { return s.hnswlibCommand(false, "serve", path) },
		serveOnAVX2: func(path string) (*exec.Cmd, error) { return s.hnswlibCommand(true, "serve", path) },
	}
}

// TimeHnswlib builds hnswlib's index in memory, and returns the seconds that took.
func (s *Set) TimeHnswlib() (float64, error) {
	cmd, err := s.hnswlibCommand(false, "build", strconv.Itoa(s.env.Threads))
	if err != nil {
		return 0, err
	}
	out, err := cmd.Output()
	if err != nil {
		return 0, err
	}
	return strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
}
