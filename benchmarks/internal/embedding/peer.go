package embedding

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"searchd/benchmarks/internal/bench"
	"searchd/benchmarks/internal/work"
)

func cached(env *bench.Env, name string) string { return filepath.Join(env.Dir, "embedder", name) }
func source(env *bench.Env, name string) string {
	return filepath.Join(env.Repo, "benchmarks", "embedder", name)
}

// installPeer makes a Python with ONNX Runtime, and the model's fused graph.
func installPeer(env *bench.Env) error {
	requirements, venv, fused := source(env, "requirements.txt"), cached(env, "venv"), cached(env, "fused.onnx")
	versions, err := os.ReadFile(requirements)
	if err != nil {
		return err
	}
	err = work.Step(venv, string(versions), func() error {
		if _, err := work.Run(env.Dir, "python3", "-m", "venv", venv); err != nil {
			return err
		}
		_, err := work.Run(env.Dir, cached(env, "venv/bin/pip"), "install", "--quiet", "--no-compile", "-r", requirements)
		return err
	})
	if err != nil {
		return err
	}
	return work.Step(fused, string(versions), func() error {
		_, err := work.Run(env.Dir, cached(env, "venv/bin/python"), source(env, "onnx_peer.py"), "fuse", fused)
		return err
	})
}

// A peer is ONNX Runtime in a process of its own, which idles between its turns.
type peer struct {
	settings string
	// vectors are those of the texts, end to end.
	vectors []float32

	process  *exec.Cmd
	requests io.WriteCloser
	answers  *bufio.Reader
}

func startPeer(env *bench.Env, texts []string) (*peer, error) {
	dir, err := os.MkdirTemp("", "embedder")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	input, output := filepath.Join(dir, "texts.json"), filepath.Join(dir, "vectors.f32")
	data, err := json.Marshal(texts)
	if err = errors.Join(err, os.WriteFile(input, data, 0o644)); err != nil {
		return nil, err
	}
	p := &peer{process: exec.Command(cached(env, "venv/bin/python"), source(env, "onnx_peer.py"),
		"serve", cached(env, "fused.onnx"), strconv.Itoa(env.Threads), input, output)}
	// NumPy's own threads would compete with the runtime's.
	p.process.Env, p.process.Stderr = append(os.Environ(), "OPENBLAS_NUM_THREADS=1"), os.Stderr
	if p.requests, err = p.process.StdinPipe(); err != nil {
		return nil, err
	}
	answers, err := p.process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := p.process.Start(); err != nil {
		return nil, err
	}
	p.answers = bufio.NewReader(answers)
	if err = p.read(&p.settings); err == nil {
		data, err = os.ReadFile(output)
	}
	if err == nil {
		p.vectors = make([]float32, len(data)/4)
		_, err = binary.Decode(data, binary.LittleEndian, p.vectors)
	}
	if err != nil {
		return nil, errors.Join(err, p.close())
	}
	return p, nil
}

func (p *peer) read(answer any) error {
	line, err := p.answers.ReadBytes('\n')
	if err != nil {
		return fmt.Errorf("the peer did not answer: %w", err)
	}
	return json.Unmarshal(line, answer)
}

// time has the peer embed all the texts, by its own clock.
func (p *peer) time() (seconds float64, err error) {
	if _, err = fmt.Fprintln(p.requests); err == nil {
		err = p.read(&seconds)
	}
	return seconds, err
}

func (p *peer) close() error { return errors.Join(p.requests.Close(), p.process.Wait()) }
