package ops

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/damage"
	"searchd/internal/limits"
)

func TestARowThatALayerCouldNotHandleSafelyPanics(t *testing.T) {
	run := func(context.Context, target, None) (None, error) { return None{}, nil }
	for want, spec := range map[string]Spec{
		"needs a right":     {Path: "/v1/{scope}/x", Kind: OwnerRead},
		"needs a Kind":      {Path: "/v1/{scope}/x", Need: ToRead},
		"names no scope":    {Path: "/v1/_x", Need: ToWrite, Kind: Write},
		"has no query":      {Path: "/v1/{scope}/x", Need: ToSearch, Kind: OwnerRead},
		"the right to read": {Path: "/v1/{scope}/x", Need: ToRead, Kind: Write},
		"both a {name}":     {Path: "/v1/{scope}/x/{name}", Need: ToRead, Kind: OwnerRead},
	} {
		t.Run(want, func(t *testing.T) {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("got the panic %q", got)
				}
			}()
			define(spec, run)
		})
	}
}

func TestParametersComeBackAsTheyWereSent(t *testing.T) {
	for op, in := range map[*Operation]any{
		Sources.Operation:   &core.SourcesQuery{After: "a b&c", Limit: limits.Page, Stale: true},
		Changes.Operation:   &core.ChangesQuery{After: 1 << 63, Cursor: "x", Limit: 1},
		Cluster.Operation:   &ClusterQuery{Scopes: []string{"a", "b"}},
		CreateRef.Operation: &NewRef{Name: "a/b", Ref: core.NewRef{From: "c"}},
		Cut.Operation:       &wire.Cut{Source: "a.md", Body: []byte("tea"), Chunker: "plain", MaxTokens: limits.Tokens},
	} {
		encoded, err := Call{Op: op, In: in}.Encode()
		if err != nil {
			t.Fatal(err)
		}
		received := op.NewCall()
		if err := received.Decode(encoded); err != nil || !reflect.DeepEqual(received.In, in) {
			t.Errorf("%s: sent %+v, and got %+v, %v", op.Path, in, received.In, err)
		}
	}
}

// rebuilding follows every scope, and notes those whose reads it is told have failed.
type rebuilding struct {
	Feeds
	failed chan string
}

func (rebuilding) Follows(string) bool { return true }

func (r rebuilding) Admit(_ context.Context, scope string) (func(error) error, error) {
	return func(err error) error {
		if err != nil {
			r.failed <- scope
		}
		return err
	}, nil
}

func TestAJointSearchReportsDamageToTheFeedOfTheScopeThatIsDamaged(t *testing.T) {
	feeds := rebuilding{failed: make(chan string, 2)}
	err := (&Local{Feeds: feeds}).whileCovered(t.Context(), core.JointQuery{Scopes: []string{"a", "b"}}, func() ([]core.Searched, error) {
		return nil, &core.Error{Code: core.ErrCorrupt, Message: `unlike scope "a", another is damaged`, Cause: damage.In("b", errors.New("a bad checksum"))}
	})
	if len(feeds.failed) != 1 || <-feeds.failed != "b" {
		t.Error("the feed was not told of scope b alone")
	}
	if e, ok := errors.AsType[*core.Error](err); !ok || e.Code != core.ErrCorrupt || e.Scopes != nil {
		t.Errorf("got %#v, want a corrupt error that lists no scopes", err)
	}
}
