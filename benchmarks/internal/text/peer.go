package text

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A program is an installed peer. Its commands are:
//
//	build CORPUS INDEX LAYOUT    make an index
//	time CORPUS INDEX THREADS    index the corpus, and print nanoseconds and documents
//	serve INDEX                  answer requests
//
// A request is a line of tab-separated values: a match, k, what is wanted, and the queries. For
// "times" each query is answered by a line with its nanoseconds, and for "ids" its hits' ids
// follow. For a number, so many threads share the queries, and one line has the nanoseconds of all.
type program struct {
	name, version string
	// code is the program's source, on which its indexes depend.
	code    string
	command []string
}

// A peer is a program that serves an index.
type peer struct {
	program
	cmd    *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
	stderr bytes.Buffer
}

func (p program) serve(index string) (_ *peer, err error) {
	s := &peer{program: p, cmd: exec.Command(p.command[0], slices.Concat(p.command[1:], []string{"serve", index})...)}
	s.cmd.Stderr = &s.stderr
	if s.in, err = s.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	out, err := s.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	s.out = bufio.NewReader(out)
	return s, s.cmd.Start()
}

func (p *peer) Close() error {
	if err := errors.Join(p.in.Close(), p.cmd.Wait()); err != nil {
		return fmt.Errorf("%s: %w\n%s", p.name, err, &p.stderr)
	}
	return nil
}

func (p *peer) search(b batch, withIDs bool) ([]answer, error) {
	if withIDs {
		return p.ask(b, "ids", len(b.queries))
	}
	return p.ask(b, "times", len(b.queries))
}

func (p *peer) searchAtOnce(b batch, threads int) (time.Duration, error) {
	answers, err := p.ask(b, strconv.Itoa(threads), 1)
	if err != nil {
		return 0, err
	}
	return answers[0].took, nil
}

func (p *peer) ask(b batch, want string, lines int) ([]answer, error) {
	if _, err := fmt.Fprintf(p.in, "%s\t%d\t%s\t%s\n", b.match, b.k, want, strings.Join(b.queries, "\t")); err != nil {
		return nil, fmt.Errorf("%s: %w", p.name, err)
	}
	answers := make([]answer, lines)
	for i := range answers {
		line, err := p.out.ReadString('\n')
		if err != nil {
			return nil, fmt.Errorf("%s stopped answering: %w", p.name, err)
		}
		took, ids, _ := strings.Cut(strings.TrimSpace(line), " ")
		nanoseconds, err := strconv.ParseInt(took, 10, 64)
		if err != nil {
			return nil, fmt.Errorf("%s answered %.100q", p.name, line)
		}
		answers[i] = answer{took: time.Duration(nanoseconds), ids: strings.Fields(ids)}
	}
	return answers, nil
}
