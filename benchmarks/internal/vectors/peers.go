package vectors

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
)

// A Peer is a running process that answers as vectors/protocol.py describes.
type Peer struct {
	Variants []Variant

	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

func start(cmd *exec.Cmd) (*Peer, error) {
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Peer{cmd: cmd, in: in, out: bufio.NewReader(out)}
	if err := p.receive(&p.Variants); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	for i := range p.Variants {
		p.Variants[i].Run = func(setting, count int) (pass Pass, err error) {
			if _, err = fmt.Fprintln(in, i, setting, count); err == nil {
				err = p.receive(&pass)
			}
			return pass, err
		}
	}
	return p, nil
}

func (p *Peer) receive(into any) error {
	line, err := p.out.ReadBytes('\n')
	if err != nil {
		return fmt.Errorf("no answer from %s: %w", p.cmd, err)
	}
	return json.Unmarshal(line, into)
}

// Close ends the process.
func (p *Peer) Close() error { return errors.Join(p.in.Close(), p.cmd.Wait()) }

// An Index is a peer's index of a set.
type Index struct {
	set  *Set
	name string
	// The recipes must change whenever the index, or the ways to search it, would.
	buildRecipe, searchRecipe string
	build                     func(path string) error
	serve                     func(path string) *exec.Cmd
}

// Build makes the index, once.
func (x Index) Build() error { return x.set.step(x.name, x.buildRecipe, x.build) }

// Tune builds the index and finds each variant's setting, once.
func (x Index) Tune() error {
	if err := x.Build(); err != nil {
		return err
	}
	return x.set.step(x.name+".tuned", x.buildRecipe+x.searchRecipe, func(path string) (err error) {
		if err := x.set.Load(); err != nil {
			return err
		}
		p, err := start(x.serve(x.set.Path(x.name)))
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, p.Close()) }()
		settings := make([]int, len(p.Variants))
		for i, v := range p.Variants {
			if v.Family == HybridFamily {
				settings[i] = settings[i-1]
			} else if settings[i], err = x.set.LowestSetting(v); err != nil {
				return err
			}
		}
		return writeJSON(path, settings)
	})
}

// Open starts the peer on a tuned index, with the variants that reach the wanted recall.
func (x Index) Open() (*Peer, error) {
	var settings []int
	if err := readJSON(x.set.Path(x.name+".tuned"), &settings); err != nil {
		return nil, err
	}
	p, err := start(x.serve(x.set.Path(x.name)))
	if err != nil {
		return nil, err
	}
	listed := p.Variants
	p.Variants = nil
	for i, v := range listed {
		v.Setting = settings[i]
		if v.Setting > 0 {
			p.Variants = append(p.Variants, v)
		}
	}
	return p, nil
}

func (s *Set) hnswlib(verb string, args ...string) *exec.Cmd {
	return command(tool(s.env, "hnswlib/peer"), append([]string{verb, s.dir, strconv.Itoa(s.Dimensions)}, args...)...)
}

// Hnswlib returns hnswlib's index.
func (s *Set) Hnswlib() Index {
	return Index{
		set: s, name: "hnswlib", buildRecipe: "hnswlib 1",
		build: func(path string) error { return s.hnswlib("build", strconv.Itoa(s.env.Threads), path).Run() },
		serve: func(path string) *exec.Cmd { return s.hnswlib("serve", path) },
	}
}

// TimeHnswlib builds hnswlib's index in memory, and returns the seconds that took.
func (s *Set) TimeHnswlib() (float64, error) {
	out, err := s.hnswlib("build", strconv.Itoa(s.env.Threads)).Output()
	if err != nil {
		return 0, err
	}
	return strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
}

// Faiss returns FAISS's indexes of the kind "ivf" or "hnsw".
func (s *Set) Faiss(kind string) Index {
	return Index{
		set: s, name: "faiss-" + kind, buildRecipe: "faiss 1", searchRecipe: "1",
		build: func(path string) error { return script(s.env, "faiss_build.py", kind, s.dir, path).Run() },
		serve: func(path string) *exec.Cmd { return script(s.env, "faiss_peer.py", kind, s.dir, path) },
	}
}

// HybridFamily marks a variant that adds a lexical leg to the variant listed before it.
const HybridFamily = "hybrid"

func (s *Set) lance(verb, path string) *exec.Cmd {
	cmd := script(s.env, "lancedb_peer.py", verb, s.dir, path)
	threads := strconv.Itoa(s.env.Threads)
	cmd.Env = append(cmd.Env, "LANCE_CPU_THREADS="+threads, "TOKIO_WORKER_THREADS="+threads, "LANCEDB_LOG=error")
	return cmd
}

// LanceDB returns LanceDB's tables of the set and its Texts.
func (s *Set) LanceDB() Index {
	return Index{
		set: s, name: "lancedb", buildRecipe: "lancedb 1", searchRecipe: "1",
		build: func(path string) error { return s.lance("build", path).Run() },
		serve: func(path string) *exec.Cmd { return s.lance("search", path) },
	}
}

// LanceDBWriter copies LanceDB's tables to dir and starts a peer there. Its one variant makes
// the Writes from its setting on, and answers with the table's length as its one row.
func (s *Set) LanceDBWriter(dir string) (*Peer, error) {
	if err := os.CopyFS(dir, os.DirFS(s.Path("lancedb"))); err != nil {
		return nil, err
	}
	return start(s.lance("upsert", dir))
}
