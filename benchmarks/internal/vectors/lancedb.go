package vectors

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
)

// The families of LanceDB's hybrid searches.
const (
	FromText    = "LanceDB from text"
	GivenVector = "LanceDB"
)

func (s *Set) lance(verb string, args ...string) launcher {
	return func(path string) (*exec.Cmd, error) {
		cmd := script(s.env, "lancedb_peer.py", append([]string{verb, s.dir, path}, args...)...)
		threads := strconv.Itoa(s.env.Threads)
		// NumPy's own threads would compete with the others.
		cmd.Env = append(cmd.Env, "LANCE_CPU_THREADS="+threads, "TOKIO_WORKER_THREADS="+threads, "OPENBLAS_NUM_THREADS=1", "LANCEDB_LOG=error")
		return cmd, nil
	}
}

// LanceDB returns LanceDB's tables of the set and its Texts. Its variants are the vector searches.
func (s *Set) LanceDB() *Index {
	return &Index{set: s, name: "lancedb", buildRecipe: "1", searchRecipe: "1", build: s.lance("build"), serve: s.lance("nearest")}
}

// LanceDBHybrids starts a peer on the tuned tables, and returns its hybrid searches of both
// families. It embeds with the published graph, and with the fused one at that path.
func (s *Set) LanceDBHybrids(fusedGraph string) (*Peer, []Side, error) {
	x := s.LanceDB()
	legs, err := x.candidates()
	if err != nil {
		return nil, nil, err
	}
	if len(legs) == 0 {
		return nil, nil, errors.New("no index of LanceDB's reaches the recall")
	}
	p, err := s.lance("hybrid", fusedGraph, strconv.Itoa(s.env.Threads)).start(x.path())
	if err != nil {
		return nil, nil, err
	}
	// The list starts with the vector searches, and a hybrid search's name with its vector search's.
	var sides []Side
	for _, leg := range legs {
		for _, v := range p.Variants {
			if strings.HasPrefix(v.Name, p.Variants[leg.Variant].Name+";") {
				sides = append(sides, Side{v, leg.Tuning, x})
			}
		}
	}
	return p, sides, nil
}

// LanceDBWriter copies LanceDB's tables to dir and starts a peer there. Its one variant makes
// the Writes from its setting on, and answers with the table's length as its one row.
func (s *Set) LanceDBWriter(dir string) (*Peer, error) {
	if err := os.CopyFS(dir, os.DirFS(s.LanceDB().path())); err != nil {
		return nil, err
	}
	return s.lance("upsert").start(dir)
}
