package ops

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/core/storage/dir"
)

// stalled follows the scopes "chat-*", and covers only "chat-ok".
type stalled struct{}

func (stalled) Follows(scope string) bool { return strings.HasPrefix(scope, "chat-") }

func (stalled) Coverage(context.Context, string) (wire.Coverage, error) {
	return wire.Coverage{State: "unavailable", Reason: new("gap")}, nil
}

func (stalled) Admit(_ context.Context, scope string) (func(error) error, error) {
	switch scope {
	case "chat-ok":
		return func(err error) error { return err }, nil
	case "chat-overtaken":
		return func(error) error { return &core.Error{Code: core.ErrUnavailable, Reason: "catching_up"} }, nil
	}
	return nil, &core.Error{Code: core.ErrUnavailable, Reason: "gap"}
}

func (s stalled) Search(ctx context.Context, scope string, _ uint64, search func() (core.Answer, error)) (core.Answer, error) {
	confirm, err := s.Admit(ctx, scope)
	if err != nil {
		return core.Answer{}, err
	}
	answer, err := search()
	return answer, confirm(err)
}

func emptyEngine(t *testing.T) *core.Engine {
	store, err := dir.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	engine, err := core.Open(t.Context(), store, core.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := errors.Join(engine.Close(), store.Close()); err != nil {
			t.Error(err)
		}
	})
	return engine
}

// callOn calls an operation on a scope, with a request that is otherwise zero.
func callOn(ctx context.Context, svc Service, op *Operation, scope string) error {
	call := op.NewCall()
	call.Scope = scope
	return svc.Do(ctx, call)
}

func TestEveryCallToAnUncoveredScopeIsRefusedUnlessItShowsNoContent(t *testing.T) {
	reads := []*Operation{Search.Operation, Known.Operation, Sources.Operation, Source.Operation, Export.Operation, Changes.Operation}
	harmless := []*Operation{
		Status.Operation, Timeline.Operation, Compact.Operation, Check.Operation, Refs.Operation, Ref.Operation, DeleteRef.Operation,
		Reindex.Operation, ReindexStatus.Operation, CancelReindex.Operation, BackupScope.Operation, Repair.Operation, Settings.Operation,
	}
	svc := &Local{Engine: emptyEngine(t), Feeds: stalled{}}
	for _, op := range All() {
		if !op.Scoped() {
			continue
		}
		err := callOn(t.Context(), svc, op, "chat-a")
		read := slices.Contains(reads, op)
		late := callOn(t.Context(), svc, op, "chat-overtaken")
		if errors.Is(late, core.ErrUnavailable) != read {
			t.Errorf("%s %s, overtaken: got %v", op.Method, op.Path, late)
		}
		write := !read && !slices.Contains(harmless, op)
		if errors.Is(err, core.ErrUnavailable) != read || errors.Is(err, core.ErrReadOnly) != write {
			t.Errorf("%s %s: got %v", op.Method, op.Path, err)
		}
	}
}

func TestFollowedScopeHasNoBranchToReadOrLeave(t *testing.T) {
	svc, ctx := &Local{Engine: emptyEngine(t), Feeds: stalled{}}, t.Context()
	if _, err := Search.Call(ctx, At(svc, core.RebuildRef), "chat-ok", core.Query{Q: "a"}); !errors.Is(err, core.ErrInvalid) {
		t.Errorf("a search of a rebuild: got %v", err)
	}
	if _, err := DeleteRef.Call(ctx, svc, "chat-ok", RefName{Name: core.RebuildRef}); !errors.Is(err, core.ErrReadOnly) {
		t.Errorf("deleting a rebuild: got %v", err)
	}
	if _, err := Reindex.Call(ctx, svc, "chat-ok", core.Reindex{Promote: new(false)}); !errors.Is(err, core.ErrReadOnly) {
		t.Errorf("a reindex that stays a branch: got %v", err)
	}
}

func TestJointSearchNamesEveryScopeThatIsNotCovered(t *testing.T) {
	engine, ctx := emptyEngine(t), t.Context()
	orphan, err := engine.Scope("orphan")
	if err == nil {
		_, err = orphan.Batch(ctx, core.Batch{Mark: &core.MarkMove{To: core.Mark{Position: 1}}})
	}
	if err != nil {
		t.Fatal(err)
	}
	svc := &Local{Engine: engine, Feeds: stalled{}}
	for _, uncovered := range [][]string{nil, {"chat-a", "chat-b"}, {"orphan", "chat-overtaken"}} {
		_, err := SearchScopes.Call(ctx, svc, "", core.JointQuery{Scopes: append([]string{"plain", "chat-ok"}, uncovered...), Query: core.Query{Q: "a"}})
		e, refused := errors.AsType[*core.Error](err)
		if uncovered == nil && err != nil || uncovered != nil && (!refused || !slices.Equal(e.Scopes, uncovered) || !strings.Contains(e.Message, uncovered[1])) {
			t.Errorf("with %q: got %v", uncovered, err)
		}
	}
}
