package writer

import (
	"context"
	"errors"
)

// A gate is a store that holds writes until it is known to be fit for them.
type gate interface {
	Passed() bool
	Wait(context.Context) error
}

// errHeld sends an edit back to wait for the gate on its caller's goroutine. On
// the writer's, it would keep the scope from loading for a read.
var errHeld = errors.New("the store is not yet open for writes")

func (w *Writer) held() bool {
	g, ok := w.Store.(gate)
	return ok && !g.Passed()
}

// Do runs an edit and returns once what it saw and did is committed. Until the
// edit's turn comes, ctx can withdraw it.
func (w *Writer) Do(ctx context.Context, edit Edit) error {
	if err := w.submit(ctx, edit); !errors.Is(err, errHeld) {
		return err
	}
	if err := w.Store.(gate).Wait(ctx); err != nil {
		return err
	}
	return w.submit(ctx, edit)
}
