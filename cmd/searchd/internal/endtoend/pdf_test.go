package endtoend

import (
	"bufio"
	"context"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"searchd/cmd/searchd/internal/wire"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/pdftest"
)

func TestTheReadingOfAPDFCanBeStopped(t *testing.T) {
	t.Parallel()
	s := New(t, Options{Config: "defaults.embedder = 'none'"})
	// With PDFium compiled beforehand, it is the reading that is stopped.
	s.writeFile("small.pdf", pdftest.Pages(t, "", "tea"))
	s.run(0, "index small.pdf")
	aSignalStopsAPDFWithoutBlamingIt(t, s)
	aHangUpStopsAPDF(t, s)
}

func aSignalStopsAPDFWithoutBlamingIt(t *testing.T, s *Server) {
	// The note on the first file says that the second, which takes a minute, is next.
	s.writeFile("docs/a.csv", "text\ntea\n")
	s.writeFile("docs/b.pdf", pdftest.Laborious(t, 10_000))
	for line, signal := range map[string]os.Signal{"index docs": os.Interrupt, "serve docs --listen 127.0.0.1:0": syscall.SIGTERM} {
		command := s.Command(strings.Fields(line)...)
		notes := check.Must(command.StderrPipe())
		s.must(command.Start())
		hung := time.AfterFunc(check.HangTimeout, func() { _ = command.Process.Kill() })
		var said string
		for lines := bufio.NewScanner(notes); lines.Scan(); {
			said += lines.Text() + "\n"
			if strings.Contains(lines.Text(), "a.csv: records") {
				s.must(command.Process.Signal(signal))
			}
		}
		_ = command.Wait() // An interrupted index fails, and a server does not.
		hung.Stop()
		if !command.ProcessState.Exited() || !strings.Contains(said, "a.csv: records") || strings.Contains(said, "b.pdf") {
			t.Errorf("%s: %v, after: %s", line, command.ProcessState, said)
		}
	}
}

func aHangUpStopsAPDF(t *testing.T, s *Server) {
	s.Start()
	upload := func(ctx context.Context, file string) error {
		_, err := s.PutFile(ctx, "notes", wire.File{Source: "a.pdf", Body: []byte(file)})
		return err
	}
	small, laborious := pdftest.Pages(t, "", "tea"), pdftest.Laborious(t, 10_000)
	s.must(upload(t.Context(), small))

	// Left to run, these would hold both turns for many minutes.
	for range 8 {
		impatient, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		check.Equal(t, upload(impatient, laborious) != nil, true)
		cancel()
	}
	patient, cancel := context.WithTimeout(t.Context(), check.HangTimeout)
	defer cancel()
	s.must(upload(patient, small))
}
