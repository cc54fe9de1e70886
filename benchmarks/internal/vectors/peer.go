package vectors

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os/exec"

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
		p.Variants[i].Run = func(r Request) (pass Pass, err error) {
			if _, err = fmt.Fprintln(in, i, r.Setting, r.Count, r.Share, r.Clients); err == nil {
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
