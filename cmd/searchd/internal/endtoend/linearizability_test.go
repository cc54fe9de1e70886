package endtoend

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
)

// A register is a set of sources that are always written together. Its value is
// their revision, or "" while they do not exist.

// A request reads a register, or writes it. Writing "" deletes.
type request struct {
	register string
	read     bool
	value    string
	replaces *string
}

type outcome int

const (
	answered outcome = iota // a read, with its value
	changed
	unchanged
	conflicted // with the current value
	unknownOutcome
)

type reply struct {
	outcome outcome
	value   string
}

// successors lists the values that a register may have after a request.
func successors(state, input, output any) []any {
	now, in, out := state.(string), input.(request), output.(reply)
	want, next := reply{changed, ""}, in.value
	switch {
	case in.read:
		want, next = reply{answered, now}, now
	case in.replaces != nil && *in.replaces != now:
		want, next = reply{conflicted, now}, now
	case in.value == now:
		want = reply{unchanged, ""}
	}
	switch {
	case out.outcome == unknownOutcome:
		return []any{now, next}
	case out == want:
		return []any{next}
	}
	return nil
}

// notLinearizable returns the registers whose histories are not shown to be
// linearizable.
func notLinearizable(history []porcupine.Operation) (registers []string) {
	model := porcupine.NondeterministicModel{Init: func() []any { return []any{""} }, Step: successors}
	byRegister := map[string][]porcupine.Operation{}
	for _, op := range history {
		name := op.Input.(request).register
		byRegister[name] = append(byRegister[name], op)
	}
	for _, name := range slices.Sorted(maps.Keys(byRegister)) {
		if porcupine.CheckOperationsTimeout(model.ToModel(), byRegister[name], time.Minute) != porcupine.Ok {
			registers = append(registers, name)
		}
	}
	return registers
}

func TestTheCheckerTellsRightHistoriesFromWrong(t *testing.T) {
	type history = []porcupine.Operation
	write := func(from, to int64, value string, replaces *string, out reply) porcupine.Operation {
		return porcupine.Operation{Call: from, Return: to, Input: request{value: value, replaces: replaces}, Output: out}
	}
	read := func(at int64, value string) porcupine.Operation {
		return porcupine.Operation{Call: at, Return: at + 1, Input: request{read: true}, Output: reply{answered, value}}
	}
	done, cut := reply{outcome: changed}, reply{outcome: unknownOutcome}
	for name, c := range map[string]struct {
		history
		right bool
	}{
		"a cut write happened":          {history{write(2, 3, "b", nil, cut), read(4, "b")}, true},
		"a cut write did not happen":    {history{write(2, 3, "b", nil, cut), read(4, "a")}, true},
		"one of two racers wins":        {history{write(2, 5, "b", new("a"), reply{conflicted, "c"}), write(3, 4, "c", new("a"), done)}, true},
		"both racers win":               {history{write(2, 5, "b", new("a"), done), write(3, 4, "c", new("a"), done)}, false},
		"a write is lost":               {history{read(2, "")}, false},
		"a deleted source returns":      {history{write(2, 3, "", nil, done), read(4, "a")}, false},
		"a refused write appears":       {history{write(2, 3, "b", new("x"), reply{conflicted, "a"}), read(4, "b")}, false},
		"a cut write ignores replaces":  {history{write(2, 3, "b", new("x"), cut), read(4, "b")}, false},
		"a cut write is seen, then not": {history{write(2, 9, "b", nil, cut), read(4, "b"), read(10, "a")}, false},
		"a batch is torn":               {history{write(2, 3, "b", nil, cut), read(4, valueOf([]string{"a", "b", "b"}, 3))}, false},
		"a batch is partly there":       {history{read(2, valueOf([]string{"a", "a"}, 3))}, false},
	} {
		if right := len(notLinearizable(append(c.history, write(0, 1, "a", nil, done)))) == 0; right != c.right {
			t.Errorf("%s: linearizable is %v", name, right)
		}
	}
}
