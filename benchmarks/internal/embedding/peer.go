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

// FusedInt8Graph returns the path of MiniLM as ONNX Runtime's optimiser for transformers leaves it, in int8.
func FusedInt8Graph(env *bench.Env) (string, error) {
	texts, err := Sample(env, paragraphs)
	if err != nil {
		return "", err
	}
	return cached(env, "graphs/fused-int8.onnx"), installPeers(env, texts)
}

// installPeers makes a Python with ONNX Runtime and OpenVINO, and their graphs of the model.
func installPeers(env *bench.Env, calibration []string) error {
	requirements, venv, graphs := source(env, "requirements.txt"), cached(env, "venv"), cached(env, "graphs")
	versions, err := os.ReadFile(requirements)
	if err != nil {
		return err
	}
	err = work.Step(venv, string(versions), func() error {
		if _, err := work.Run(env.Dir, "python3", "-m", "venv", venv); err != nil {
			return err
		}
		if _, err := work.Run(env.Dir, cached(env, "venv/bin/pip"), "install", "--quiet", "--no-compile", "-r", requirements); err != nil {
			return err
		}
		// Without this package, OpenVINO's tools report to nobody.
		_, err := work.Run(env.Dir, cached(env, "venv/bin/pip"), "uninstall", "--quiet", "--yes", "openvino-telemetry")
		return err
	})
	if err != nil {
		return err
	}
	return work.Step(graphs, string(versions), func() error {
		texts := cached(env, "calibration.json")
		if err := writeTexts(texts, calibration); err != nil {
			return err
		}
		_, err := work.Run(env.Dir, cached(env, "venv/bin/python"), source(env, "peers.py"), "prepare", graphs, texts)
		return err
	})
}

func writeTexts(path string, texts []string) error {
	data, err := json.Marshal(texts)
	return errors.Join(err, os.WriteFile(path, data, 0o644))
}

// A peer is another runtime in a process of its own, which idles between its turns.
type peer struct {
	settings string
	// vectors are those of the texts, end to end.
	vectors []float32

	process  *exec.Cmd
	requests io.WriteCloser
	answers  *bufio.Reader
}

func startPeer(env *bench.Env, name string, texts []string) (*peer, error) {
	dir, err := os.MkdirTemp("", "embedder")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	input, output := filepath.Join(dir, "texts.json"), filepath.Join(dir, "vectors.f32")
	if err := writeTexts(input, texts); err != nil {
		return nil, err
	}
	p := &peer{process: exec.Command(cached(env, "venv/bin/python"), source(env, "peers.py"),
		"serve", cached(env, "graphs"), name, strconv.Itoa(env.Threads), input, output)}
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
	var data []byte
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
