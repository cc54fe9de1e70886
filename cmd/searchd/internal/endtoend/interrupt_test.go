package endtoend

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testbucket"
)

func TestAnIndexInterruptedWhileItWaitsToEraseLeavesTheErasureToTheNext(t *testing.T) {
	t.Parallel()
	bucket := testbucket.New(t)
	// The default deadline gives the full grace, so the wait is sure to be met.
	s, store := New(t, Options{Storage: bucket.Options().URL, Env: bucket.Env()}), bucket.Open(t)
	s.writeFile("docs/kept.txt", "tea")
	s.writeFile("docs/gone.txt", secret)
	s.run(0, "index docs --embedder none")
	s.must(os.Remove(filepath.Join(s.home, "docs/gone.txt")))

	index := s.Command("index", "docs")
	notes, err := index.StderrPipe()
	s.must(err)
	s.must(index.Start())
	defer time.AfterFunc(check.HangTimeout, func() { _ = index.Process.Kill() }).Stop()
	var said string
	for lines := bufio.NewScanner(notes); lines.Scan(); {
		said += lines.Text() + "\n"
		if strings.Contains(lines.Text(), "Ctrl-C is safe") {
			s.must(index.Process.Signal(os.Interrupt))
		}
	}
	if err := index.Wait(); err != nil || !strings.Contains(said, "waits up to a minute") || !strings.Contains(said, "still in storage") {
		t.Fatalf("got %v, after: %s", err, said)
	}
	if objects, _ := s.placesWith(store, secret); len(objects) == 0 {
		t.Fatal("nothing was left to erase")
	}

	// The pending erasure is recorded in the bucket, so it outlives the cache too.
	s.loseCache()
	s.writeFile("fast.toml", fastErasure)
	s.run(0, "index docs --config fast.toml", "1 unchanged")
	if objects, files := s.placesWith(store, secret); len(objects)+len(files) > 0 {
		t.Errorf("the text is still in %q and %q", objects, files)
	}
}
