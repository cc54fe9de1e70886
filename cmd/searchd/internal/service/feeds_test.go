package service

import (
	"context"
	"errors"
	"reflect"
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

// callOn calls a method that takes a scope, with zero values for the rest.
func callOn(ctx context.Context, method reflect.Value, scope string) error {
	args := []reflect.Value{reflect.ValueOf(ctx), reflect.ValueOf(scope)}
	for i := len(args); i < method.Type().NumIn(); i++ {
		args = append(args, reflect.Zero(method.Type().In(i)))
	}
	results := method.Call(args)
	last := results[len(results)-1]
	if last.Kind() == reflect.Func {
		for _, err := range last.Seq2() {
			last = err
		}
	}
	err, _ := last.Interface().(error)
	return err
}

func TestEveryCallToAnUncoveredScopeIsRefusedUnlessItShowsNoContent(t *testing.T) {
	reads := []string{"Search", "Known", "Sources", "Source", "Export", "Changes"}
	harmless := []string{"Status", "Timeline", "Compact", "Check", "Refs", "Ref", "DeleteRef", "Reindex", "ReindexStatus", "CancelReindex"}
	svc := Following(emptyEngine(t), noLoader{}, stalled{})
	for m := range reflect.TypeFor[Service]().Methods() {
		if m.Name == "Scopes" || m.Type.NumIn() < 2 || m.Type.In(1).Kind() != reflect.String {
			continue
		}
		err := callOn(t.Context(), reflect.ValueOf(svc).MethodByName(m.Name), "chat-a")
		read := slices.Contains(reads, m.Name)
		if late := callOn(t.Context(), reflect.ValueOf(svc).MethodByName(m.Name), "chat-overtaken"); errors.Is(late, core.ErrUnavailable) != read {
			t.Errorf("%s, overtaken: got %v", m.Name, late)
		}
		write := !read && !slices.Contains(harmless, m.Name)
		if errors.Is(err, core.ErrUnavailable) != read || errors.Is(err, core.ErrReadOnly) != write {
			t.Errorf("%s: got %v", m.Name, err)
		}
	}
}

func TestFollowedScopeHasNoBranchToReadOrLeave(t *testing.T) {
	svc, ctx := Following(emptyEngine(t), noLoader{}, stalled{}), t.Context()
	if _, err := svc.At(core.RebuildRef).Search(ctx, "chat-ok", core.Query{Q: "a"}); !errors.Is(err, core.ErrInvalid) {
		t.Errorf("a search of a rebuild: got %v", err)
	}
	if _, err := svc.DeleteRef(ctx, "chat-ok", core.RebuildRef); !errors.Is(err, core.ErrReadOnly) {
		t.Errorf("deleting a rebuild: got %v", err)
	}
	if _, err := svc.Reindex(ctx, "chat-ok", core.Reindex{Promote: new(false)}); !errors.Is(err, core.ErrReadOnly) {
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
	svc := Following(engine, noLoader{}, stalled{})
	for _, uncovered := range [][]string{nil, {"chat-a", "chat-b"}, {"orphan", "chat-overtaken"}} {
		_, err := svc.SearchScopes(ctx, core.JointQuery{Scopes: append([]string{"plain", "chat-ok"}, uncovered...), Query: core.Query{Q: "a"}})
		e, refused := errors.AsType[*core.Error](err)
		if uncovered == nil && err != nil || uncovered != nil && (!refused || !slices.Equal(e.Scopes, uncovered) || !strings.Contains(e.Message, uncovered[1])) {
			t.Errorf("with %q: got %v", uncovered, err)
		}
	}
}
