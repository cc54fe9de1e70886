package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"searchd/benchmarks/internal/install"
	"searchd/benchmarks/internal/shop"
)

// A luceneShop is the running lucene/Shop.java. Its commands are:
//
//	build RECORDS INDEX    make an index of one segment
//	serve INDEX            answer requests
//
// A request is a line of tab-separated values: "bulk" or "module", "answers" or "times", and the
// searches. Each search is answered by a line: its nanoseconds, then its answer if asked for.
type luceneShop struct {
	version string
	in      io.WriteCloser
	out     *bufio.Reader
}

// luceneIndex installs Lucene and indexes the catalogue, if need be.
func (r *shopRun) luceneIndex() (install.Program, string, error) {
	program, err := install.Lucene(r.Env, "Shop", "BulkCollector")
	if err != nil {
		return program, "", err
	}
	index := filepath.Join(r.records.Dir, "lucene")
	return program, index, r.timedStep(index, program.Code, func() error {
		_, err := install.RunIn("", program.Command, "build", r.records.Path, index)
		return err
	})
}

func (r *shopRun) withLucene(use func(luceneShop) error) error {
	program, index, err := r.luceneIndex()
	if err != nil {
		return err
	}
	var stderr bytes.Buffer
	cmd := exec.Command(program.Command[0], slices.Concat(program.Command[1:], []string{"serve", index})...)
	cmd.Stderr = &stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	err = errors.Join(use(luceneShop{program.Version, in, bufio.NewReader(out)}), in.Close())
	if ended := cmd.Wait(); ended != nil {
		return errors.Join(err, fmt.Errorf("%s: %w\n%s", program.Version, ended, &stderr))
	}
	return err
}

// search returns the milliseconds of each search, and its answer if want is "answers".
func (l luceneShop) search(way, want string, searches []shop.Search) (times []float64, answers []string, err error) {
	request := []string{way, want}
	for _, s := range searches {
		request = append(request, fmt.Sprintf("%s,%s,%d,%d,%s,%t", s.Text(), s.Category, s.Prices[0], s.Prices[1], s.SortBy, s.Descending))
	}
	if _, err := fmt.Fprintln(l.in, strings.Join(request, "\t")); err != nil {
		return nil, nil, err
	}
	for range searches {
		line, err := l.out.ReadString('\n')
		if err != nil {
			return nil, nil, fmt.Errorf("no answer from Lucene: %w", err)
		}
		took, answer, _ := strings.Cut(strings.TrimSpace(line), " ")
		nanoseconds, err := strconv.ParseFloat(took, 64)
		if err != nil {
			return nil, nil, fmt.Errorf("from Lucene: %.100q", line)
		}
		times, answers = append(times, nanoseconds/1e6), append(answers, answer)
	}
	return times, answers, nil
}

func (l luceneShop) searcher(way string, searches []shop.Search) searcher {
	return func(from, to int) ([]float64, error) {
		times, _, err := l.search(way, "times", searches[from:to])
		return times, err
	}
}
