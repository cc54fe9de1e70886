package pdf

import (
	"context"
	"errors"
	"math"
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

// padded returns the same document in a file of the size given.
func padded(file string, size int) string {
	body, end, _ := strings.Cut(file, "startxref")
	return body + strings.Repeat(" ", size-len(file)) + "startxref" + end
}

func TestTheLimitOnWorkCountsSteps(t *testing.T) {
	file := pdftest.Laborious(t, 2)
	g := startGuest(t, t.Context())
	extract(g, strings.NewReader(file), 100)
	needed := maxSteps - g.stepsLeft()

	doc, err := read(t.Context(), strings.NewReader(file), 100, needed)
	check.NoError(t, err)
	check.Equal(t, doc.Pages, []Page{{Text: "tea"}, {Text: "tea"}})
	_, err = read(t.Context(), strings.NewReader(file), 100, needed*9/10)
	check.Equal(t, err, errSteps)
}

func TestTheLimitsOnTextPagesAndSizeAreNamed(t *testing.T) {
	four := pdftest.Pages(t, "", "four")
	for name, c := range map[string]struct {
		file    string
		maxText int
		want    error
	}{
		"text at the limit": {four, 4, nil},
		"text":              {four, 3, ErrTooLong},
		"pages":             {pdftest.Laborious(t, maxPages+1), 4, errPages},
		"size":              {padded(four, maxFile+1), 4, errFile},
	} {
		if _, err := Read(t.Context(), strings.NewReader(c.file), c.maxText); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestTheLimitOnMemoryFitsACapAndStillAdmitsTheLargestFile(t *testing.T) {
	defer FitTo(math.MaxInt64)
	for memoryCap, want := range map[int64]int64{math.MaxInt64: maxMemory, 2 << 30: maxMemory, 1 << 30: 256 << 20} {
		FitTo(memoryCap)
		check.Equal(t, memoryLimit(), want)
	}
	FitTo(1)
	_, err := Read(t.Context(), strings.NewReader(pdftest.Swelling(t, int(memoryLimit()))), 4)
	if err == nil || !strings.Contains(err.Error(), "over 192 MiB of memory") {
		t.Errorf("got %v", err)
	}
	_, err = Read(t.Context(), strings.NewReader(padded(pdftest.Pages(t, "", "four"), maxFile)), 4)
	check.NoError(t, err)
}

func TestCancellingStopsAGuestLongBeforeItsLimit(t *testing.T) {
	file := pdftest.Laborious(t, 10_000)
	ctx, cancel := context.WithCancel(t.Context())
	g := startGuest(t, ctx)
	cancel()
	extract(g, strings.NewReader(file), 1<<20)
	if g.err == nil || g.stepsLeft() < maxSteps/2 {
		t.Errorf("it ended with %v and %d steps left", g.err, g.stepsLeft())
	}
}

func TestACancelledReadGivesItsCauseAndItsTurnBack(t *testing.T) {
	file, cause := pdftest.Pages(t, "", "four"), errors.New("hung up")
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(cause)
	for range 20 {
		_, err := Read(ctx, strings.NewReader(file), 4)
		check.Equal(t, err, cause)
	}
	check.Equal(t, len(turns), 0)
}

func TestOnlyOneDocumentAtATimeHasMuchMemory(t *testing.T) {
	small := pdftest.Pages(t, "", "four")
	large := padded(small, smallMemory)
	first := check.Must(check.Must(load(t.Context())).newGuest(t.Context(), maxSteps))
	first.allocate(smallMemory)
	check.NoError(t, first.err)

	_, err := Read(t.Context(), strings.NewReader(small), 4)
	check.NoError(t, err)

	// A guest that cannot wait shows that it would have had to.
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	check.Equal(t, new(guest).becomeLarge(ended), false)

	read := make(chan error)
	go func() {
		_, err := Read(t.Context(), strings.NewReader(large), 4)
		read <- err
	}()
	first.close()
	check.NoError(t, <-read)
	check.Equal(t, len(largeTurn), 0)
}
