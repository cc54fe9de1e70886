package access

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// unreachable panics at any call.
type unreachable struct{ ops.Service }

// MCP has no route for each call, so the service must refuse by itself.
func TestEveryCallToAnotherScopeIsRefusedBeforeItIsMade(t *testing.T) {
	svc := Limit(unreachable{}, Key{Secret: strings.Repeat("k", wire.MinToken), Right: Read, Scopes: []string{"mine"}}.Grant())
	for _, op := range ops.All() {
		// Neither names a scope. Each of several searches comes here as a call of its own.
		if op == ops.Scopes.Operation || op == ops.Searches.Operation {
			continue
		}
		call := op.NewCall()
		if op.Scoped() {
			call.Scope = "theirs"
		}
		if joint := call.JointQuery(); joint != nil {
			joint.Scopes = []string{"mine", "theirs"}
		}
		if token, _, ok := ops.Mint.Match(call); ok {
			token.Scopes = []string{"mine", "theirs"}
		}
		if err := svc.Do(t.Context(), call); !errors.Is(err, wire.ErrForbidden) {
			t.Errorf("%s %s: got %v, want it forbidden", op.Method, op.Path, err)
		}
	}
}

func TestARefusalTellsHowLongUntilTheKeyMayAskAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := Key{Rate: 0.001, Burst: 1}.Grant()
		for i, step := range []struct {
			after   time.Duration
			seconds int
		}{{0, 0}, {0, 1000}, {400500 * time.Millisecond, 600}, {599 * time.Second, 1}, {time.Second, 0}} {
			time.Sleep(step.after)
			if over, _ := errors.AsType[OverRateError](g.Spend()); over.Seconds != step.seconds {
				t.Errorf("request %d must wait %d seconds, want %d", i, over.Seconds, step.seconds)
			}
		}
	})
}

func FuzzAHeaderGivesNoMoreThanTheTokenThatWasSigned(f *testing.F) {
	secret := strings.Repeat("k", wire.MinToken)
	minted, err := OwnerOf(secret).Grant().Mint(wire.NewToken{Scopes: []string{"s"}, Filter: core.Filter{"team": "red"}})
	if err != nil {
		f.Fatal(err)
	}
	f.Add("Bearer " + minted.Token)
	f.Add("Bearer " + minted.Token[:strings.LastIndex(minted.Token, ".")+1])
	authenticator := NewAuthenticator(secret, nil)
	f.Fuzz(func(t *testing.T, header string) {
		g, err := authenticator.Identify([]byte(header))
		switch {
		case err != nil && !errors.Is(err, wire.ErrUnauthorized):
			t.Fatal(err)
		case err == nil && !strings.HasSuffix(header, secret) && (g.Right != Read || g.Sees("t") || g.Filter()["team"] != "red"):
			t.Fatalf("%q gives %+v", header, g)
		}
	})
}
