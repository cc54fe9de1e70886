package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"

	"searchd/benchmarks/internal/bench"
)

// oneFileIn is the share of the archive that is embedded to the end, since all of it takes an hour.
const oneFileIn = 100

type exportedChunk struct {
	Text   string `json:"text"`
	Hash   string `json:"hash"`
	Vector []byte `json:"vector"`
}

// compareWithEmbeddingAtOnce fails unless searchd index, whose vectors follow its words, leaves a
// sample of the files with the chunks and vectors that uploading each gives it.
func (r *archiveRun) compareWithEmbeddingAtOnce(files []string) error {
	sample := filepath.Join(r.scratch, "sample")
	uploads, err := r.command("at-once", "serve", "--listen", "127.0.0.1:0")
	if err := errors.Join(err, os.Mkdir(sample, 0o755)); err != nil {
		return err
	}
	s, err := uploads.startServing()
	if err != nil {
		return err
	}
	for i := 0; i < len(files) && err == nil; i += oneFileIn {
		name := fmt.Sprint(i, "-", filepath.Base(files[i]))
		var content []byte
		if content, err = os.ReadFile(files[i]); err == nil {
			err = os.WriteFile(filepath.Join(sample, name), content, 0o644)
			// A picture is refused, and so is not compared.
			_, _ = s.send("PUT", "/v1/default/file?source="+url.QueryEscape("sample/"+name), content, func([]byte) error { return nil })
		}
	}
	if err := errors.Join(err, s.stop()); err != nil {
		return err
	}
	if _, err := r.index("later", sample); err != nil {
		return err
	}
	want, wantErr := r.exportChunks("at-once")
	got, err := r.exportChunks("later")
	if err := errors.Join(wantErr, err); err != nil {
		return err
	}
	if 2*len(want) < len(got) {
		return fmt.Errorf("only %d of %d sources could be uploaded", len(want), len(got))
	}
	chunks := 0
	for source, own := range want {
		if chunks += len(own); !slices.EqualFunc(got[source], own, sameChunk) {
			return fmt.Errorf("%s has other chunks or vectors than it gets at once", source)
		}
	}
	r.Report(bench.Row{Name: "chunks that are the same, with their vectors, as if embedded at once", Ours: float64(chunks), Unit: "chunks", Note: fmt.Sprintf("all, in %d sources of that archive", len(want))})
	return nil
}

// sameChunk allows for the rounding of a vector that was reused, and so normalised twice.
func sameChunk(a, b exportedChunk) bool {
	same := a.Text == b.Text && a.Hash == b.Hash && len(a.Vector) > 0 && len(a.Vector) == len(b.Vector)
	number := func(raw []byte) float64 { return float64(math.Float32frombits(binary.LittleEndian.Uint32(raw))) }
	for i := 0; same && i < len(a.Vector); i += 4 {
		same = math.Abs(number(a.Vector[i:])-number(b.Vector[i:])) < 1e-7
	}
	return same
}

func (r *archiveRun) exportChunks(home string) (map[string][]exportedChunk, error) {
	p, err := r.command(home, "export")
	if err != nil {
		return nil, err
	}
	out, err := p.cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", p.cmd, err, &p.stderr)
	}
	bySource := map[string][]exportedChunk{}
	for line := range bytes.Lines(out) {
		var source struct {
			Source   string `json:"source"`
			Sections []struct {
				Chunks []exportedChunk `json:"chunks"`
			} `json:"sections"`
		}
		if err := json.Unmarshal(line, &source); err != nil {
			return nil, err
		}
		for _, section := range source.Sections {
			bySource[source.Source] = append(bySource[source.Source], section.Chunks...)
		}
	}
	return bySource, nil
}
