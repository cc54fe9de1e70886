// Package corpus builds and reads the benchmarks' text: the paragraphs of Debian's
// dictionaries and manuals, and queries for them. The same packages give the same bytes.
package corpus

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strconv"

	"github.com/go-json-experiment/json"

	"searchd/benchmarks/internal/work"
)

// recipe must change whenever the same packages would give other paragraphs.
const recipe = "paragraphs 1"

// A Paragraph is one line of the corpus: for searchd, one source with one chunk.
type Paragraph struct {
	// ID is the line's number, from 0, in decimal.
	ID      string `json:"id"`
	Title   string `json:"title"`
	Heading string `json:"heading"`
	Text    string `json:"text"`
}

// A Corpus describes a built file. Its paragraphs are in the order of their packages and
// files, so a fair sample takes every nth line and not the first ones.
type Corpus struct {
	Path   string `json:"-"`
	Count  int    `json:"count"`
	Bytes  int64  `json:"bytes"`
	SHA256 string `json:"sha256"`
}

// Ensure returns the corpus in the work folder dir, and builds it first if need be.
func Ensure(dir string) (Corpus, error) {
	c := Corpus{Path: filepath.Join(dir, "text", "corpus.jsonl")}
	meta := filepath.Join(dir, "text", "corpus.meta.json")
	err := work.Step(c.Path, recipe, func() error {
		if err := c.build(filepath.Join(dir, "debs")); err != nil {
			return err
		}
		return writeLines(meta, []Corpus{c})
	})
	if err != nil {
		return c, err
	}
	data, err := os.ReadFile(meta)
	if err != nil {
		return c, err
	}
	err = json.Unmarshal(data, &c)
	return c, err
}

func (c *Corpus) build(debs string) error {
	file, err := os.Create(c.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	sum := sha256.New()
	out := bufio.NewWriterSize(io.MultiWriter(file, sum), 1<<20)
	var failed error
	seen := map[[sha256.Size]byte]bool{}
	emit := func(p Paragraph) {
		// Generated manuals repeat a sentence hundreds of times, which would fill a top 10 with ties.
		key := sha256.Sum256([]byte(p.Text))
		if seen[key] {
			return
		}
		seen[key] = true
		p.ID = strconv.Itoa(c.Count)
		line, err := json.Marshal(p)
		if err == nil {
			_, err = out.Write(append(line, '\n'))
		}
		if failed == nil {
			failed = err
		}
		c.Count++
		c.Bytes += int64(len(line) + 1)
	}
	for _, p := range packages {
		before := c.Count
		if err := p.read(debs, emit); err != nil {
			return err
		}
		if c.Count == before {
			return fmt.Errorf("%s holds no paragraphs: remove it, so that it is fetched again", filepath.Join(debs, p.name))
		}
		fmt.Fprintf(os.Stderr, "  %s: %d paragraphs\n", p.name, c.Count-before)
	}
	err = errors.Join(failed, out.Flush(), file.Close())
	c.SHA256 = hex.EncodeToString(sum.Sum(nil))
	return err
}

// Read yields the paragraphs of a corpus file in order. An error is the last thing yielded.
func Read(path string) iter.Seq2[Paragraph, error] { return readLines[Paragraph](path) }

func readLines[T any](path string) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var zero T
		file, err := os.Open(path)
		if err != nil {
			yield(zero, err)
			return
		}
		defer file.Close()
		lines := bufio.NewScanner(file)
		lines.Buffer(make([]byte, 1<<20), 1<<20)
		for lines.Scan() {
			var value T
			err := json.Unmarshal(lines.Bytes(), &value)
			if !yield(value, err) || err != nil {
				return
			}
		}
		if err := lines.Err(); err != nil {
			yield(zero, err)
		}
	}
}

func writeLines[T any](path string, values []T) error {
	var data []byte
	for _, value := range values {
		line, err := json.Marshal(value)
		if err != nil {
			return err
		}
		data = append(append(data, line...), '\n')
	}
	return os.WriteFile(path, data, 0o644)
}
