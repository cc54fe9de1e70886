package ingest

import (
	"context"
	"errors"
	"testing"

	"searchd/core"
	"searchd/internal/testkit/check"
)

func TestOnlyAnOutageLetsAWatchOutliveItsFirstPass(t *testing.T) {
	for code, goesOn := range map[core.Code]bool{
		core.ErrCorrupt: true, core.ErrFull: true, core.ErrStorage: true, core.ErrReadOnly: false,
	} {
		t.Run(string(code), func(t *testing.T) {
			f := newFixture(t, "a", "one")
			f.failWith(code)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			var reported error
			returned := Watch(ctx, f.Options, check.Must(Folders([]string{f.docs}, "")), func(_ Summary, err error) {
				reported = err
				cancel()
			})
			check.Equal(t, errors.Is(reported, code), goesOn)
			check.Equal(t, errors.Is(returned, code), !goesOn)
		})
	}
}
