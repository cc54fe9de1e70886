package access

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"searchd/cmd/searchd/internal/service"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// unreachable panics at any call.
type unreachable struct{ service.Service }

// MCP has no route for each call, so the service must refuse by itself.
func TestEveryCallToAnotherScopeIsRefusedBeforeItIsMade(t *testing.T) {
	svc := reflect.ValueOf(Limit(unreachable{}, Key{Right: Read, Scopes: []string{"mine"}}.Grant()))
	for i := range svc.NumMethod() {
		name, method := svc.Type().Method(i).Name, svc.Method(i)
		if name == "At" || name == "Scopes" {
			continue
		}
		args := make([]reflect.Value, method.Type().NumIn())
		for j := range args {
			args[j] = reflect.New(method.Type().In(j)).Elem()
			switch arg := args[j].Addr().Interface().(type) {
			case *string:
				*arg = "theirs"
			case *core.JointQuery:
				arg.Scopes = []string{"mine", "theirs"}
			}
		}
		results := method.Call(args)
		last := results[len(results)-1]
		if last.Kind() == reflect.Func {
			for _, err := range last.Seq2() {
				last = err
			}
		}
		if err, _ := last.Interface().(error); !errors.Is(err, wire.ErrForbidden) {
			t.Errorf("%s: got %v, want it forbidden", name, err)
		}
	}
}

func FuzzAHeaderGivesNoMoreThanTheTokenThatWasSigned(f *testing.F) {
	secret := strings.Repeat("k", wire.MinToken)
	minted, err := OwnerOf(secret).Grant().Mint(wire.NewToken{Scopes: []string{"s"}, Filter: core.Filter{"team": "red"}})
	if err != nil {
		f.Fatal(err)
	}
	f.Add("Bearer " + minted.Token)
	f.Add("Bearer " + minted.Token[:strings.LastIndex(minted.Token, ".")+1])
	gate := NewGate(secret, nil)
	f.Fuzz(func(t *testing.T, header string) {
		g, err := gate.Identify([]byte(header))
		switch {
		case err != nil && !errors.Is(err, wire.ErrUnauthorized):
			t.Fatal(err)
		case err == nil && !strings.HasSuffix(header, secret) && (g.Right != Read || g.Sees("t") || g.Filter()["team"] != "red"):
			t.Fatalf("%q gives %+v", header, g)
		}
	})
}
