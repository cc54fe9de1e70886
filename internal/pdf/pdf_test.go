package pdf

import (
	"context"
	"errors"
	"strings"
	"testing"

	"searchd/internal/testkit/check"
	"searchd/internal/testkit/pdftest"
)

// startGuest returns a guest that the test closes.
func startGuest(t *testing.T, ctx context.Context) *guest {
	g := check.Must(check.Must(load(t.Context())).newGuest(ctx, maxSteps))
	t.Cleanup(g.close)
	return g
}

func TestTheLimitOnWorkCountsSteps(t *testing.T) {
	file := []byte(pdftest.Laborious(t, 2))
	g := startGuest(t, t.Context())
	extract(g, file, 100)
	needed := maxSteps - g.stepsLeft()

	doc, err := read(t.Context(), file, 100, needed)
	check.NoError(t, err)
	check.Equal(t, doc.Pages, []Page{{Text: "tea"}, {Text: "tea"}})
	_, err = read(t.Context(), file, 100, needed*9/10)
	check.Equal(t, err, errSteps)
}

func TestTheLimitsOnTextPagesAndMemoryAreNamed(t *testing.T) {
	four := []byte(pdftest.Pages(t, "", "four"))
	for name, c := range map[string]struct {
		file    []byte
		maxText int
		want    error
	}{
		"text at the limit": {four, 4, nil},
		"text":              {four, 3, ErrTooLong},
		"pages":             {[]byte(pdftest.Laborious(t, maxPages+1)), 4, errPages},
		"memory":            {make([]byte, maxMemory), 4, errMemory},
	} {
		if _, err := Read(t.Context(), c.file, c.maxText); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestCancellingStopsAGuestLongBeforeItsLimit(t *testing.T) {
	file := []byte(pdftest.Laborious(t, 10_000))
	ctx, cancel := context.WithCancel(t.Context())
	g := startGuest(t, ctx)
	cancel()
	extract(g, file, 1<<20)
	if g.err == nil || g.stepsLeft() < maxSteps/2 {
		t.Errorf("it ended with %v and %d steps left", g.err, g.stepsLeft())
	}
}

func TestACancelledReadGivesItsCauseAndItsTurnBack(t *testing.T) {
	file, cause := []byte(pdftest.Pages(t, "", "four")), errors.New("hung up")
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(cause)
	for range 20 {
		_, err := Read(ctx, file, 4)
		check.Equal(t, err, cause)
	}
	check.Equal(t, len(turns), 0)
}

func TestOnlyOneDocumentAtATimeHasMuchMemory(t *testing.T) {
	small := pdftest.Pages(t, "", "four")
	large := []byte(strings.Replace(small, "trailer", strings.Repeat(" ", smallMemory)+"trailer", 1))
	first := check.Must(check.Must(load(t.Context())).newGuest(t.Context(), maxSteps))
	first.allocate(smallMemory)
	check.NoError(t, first.err)

	_, err := Read(t.Context(), []byte(small), 4)
	check.NoError(t, err)

	// A guest that cannot wait shows that it would have had to.
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	check.Equal(t, new(guest).becomeLarge(ended), false)

	read := make(chan error)
	go func() {
		_, err := Read(t.Context(), large, 4)
		read <- err
	}()
	first.close()
	check.NoError(t, <-read)
	check.Equal(t, len(largeTurn), 0)
}
