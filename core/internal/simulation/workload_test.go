package simulation

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/anishathalye/porcupine"

	"searchd/core"
)

const (
	clients        = 3
	requestsEach   = 12
	triesOfRequest = 3
)

const patchFound = "a search finds a patched source"

type choice struct {
	weight int
	make   func(*client) operation
}

// mix is what clients send, and how often.
var mix = []choice{
	{90, func(c *client) operation { return c.remember(batch{ops: c.changes(1)}) }},
	{15, func(c *client) operation { return c.remember(batch{ops: c.changes(4)}) }},
	{35, func(c *client) operation { return c.remember(c.withReceipt()) }},
	{15, (*client).replay},
	{30, func(*client) operation { return search{} }},
	{10, func(*client) operation { return compact{} }},
	{4, func(c *client) operation { return drop{end: c.random.IntN(4) == 0} }},
}

// A client sends one request at a time.
type client struct {
	w      *world
	id     int
	random *rand.Rand
	// serial makes each of its revisions and sequences unique.
	serial   int
	sequence uint64
	looks    int
}

func newClient(w *world, id int) *client {
	return &client{w: w, id: id, random: rand.New(rand.NewPCG(w.seed, uint64(2+id)))}
}

func (c *client) work() {
	w, slot := c.w, c.id%c.w.writers
	for range requestsEach {
		time.Sleep(upTo(c.random, pick(c.random, time.Millisecond, 50*time.Millisecond, w.pause)))
		var op operation
		w.locked(func() { op = c.next() })
		if request, ok := op.(promote); ok && request.after != 0 {
			seen, final := w.send(w.anyProcess(c.random), request.after)
			if !final {
				continue
			}
			request.version = seen.version
			op = request
			time.Sleep(upTo(c.random, pick(c.random, time.Millisecond, w.pause/4)))
		}
		for range triesOfRequest {
			if c.random.IntN(4) == 0 {
				slot = c.random.IntN(w.writers)
			}
			var p *process
			w.locked(func() { p = w.running[slot] })
			// Some failures are not retried, since a retry would hide what they left behind.
			if _, final := w.send(p, op); final || c.random.IntN(3) == 0 {
				break
			}
			time.Sleep(upTo(c.random, w.pause))
		}
	}
}

func (c *client) next() operation {
	mix, total := mix, 0
	if c.w.refs {
		mix = slices.Concat(mix, refMix)
	}
	for _, row := range mix {
		total += row.weight
	}
	i := 0
	for n := c.random.IntN(total); n >= mix[i].weight; i++ {
		n -= mix[i].weight
	}
	return mix[i].make(c)
}

func (c *client) changes(n int) (ops []change) {
	for range n {
		c.serial++
		op := change{source: fmt.Sprint("s", c.random.IntN(c.w.sources)), conditional: c.random.IntN(5*n) == 0}
		if c.random.IntN(4) > 0 {
			op.revision = fmt.Sprintf("c%dr%d", c.id, c.serial)
		} else if n > 1 {
			op.conditional = false // In an ended scope, either of two errors would be right.
		}
		if c.w.patches && op.revision != "" && c.serial%2 == 0 {
			op.revision, op.label = "", op.revision
		}
		for _, b := range c.w.sent { // The last one sent is a fair guess at the current one.
			if i := slices.IndexFunc(b.ops, func(o change) bool { return o.source == op.source }); i >= 0 && op.conditional {
				op.replaces = b.ops[i].revision
			}
		}
		ops = append(ops, op)
	}
	return ops
}

func (c *client) withReceipt() batch {
	c.sequence++
	b := batch{ops: c.changes(3), stream: fmt.Sprint("c", c.id), sequence: c.sequence}
	if c.random.IntN(4) == 0 { // A receipt with so many outcomes is stored in an object of its own.
		b.ops = append(b.ops, slices.Repeat([]change{{source: "absent"}}, 64)...)
	}
	return b
}

func (c *client) remember(b batch) operation {
	c.w.sent = append(c.w.sent, b)
	return b
}

// replay sends an earlier request again, at times with other content.
func (c *client) replay() operation {
	if len(c.w.sent) == 0 {
		return search{}
	}
	b := pick(c.random, c.w.sent...)
	if c.random.IntN(4) == 0 {
		c.serial++
		b.ops = []change{{source: "s0", revision: fmt.Sprintf("c%dr%d", c.id, c.serial)}}
	}
	return b
}

// send sends a request, records its answer, and reports whether that was final.
func (w *world) send(p *process, op operation) (a answer, final bool) {
	reads := isSearch(op)
	call, since := w.now(), w.now()
	var floor uint64
	w.locked(func() {
		// Under faults, a process is sure to see the commits of others only once it writes.
		// Once they end it has caught up, which also keeps the last searches of each ref in order.
		floor = w.version
		if reads && !w.local && (!w.faultsOver || !w.refs) {
			since, floor = p.currentAsOf, p.version
		}
	})
	unreachable := p.dead()
	a, err := op.send(context.Background(), p.scope)

	w.mu.Lock()
	defer w.mu.Unlock()
	var code core.Code
	if e, ok := errors.AsType[*core.Error](err); ok {
		code = e.Code
	}
	switch {
	case unreachable: // Recording this as unknown would double the orders that the checker must try.
		a = answer{text: "no connection"}
	case p.dead(), code == core.ErrAmbiguous:
		a = answer{text: unknown}
	case err == nil:
		final = true
	case code == core.ErrConflict, code == core.ErrHashConflict, code == core.ErrEnded,
		code == core.ErrNotFound, code == core.ErrReadOnly, code == core.ErrRefInUse, code == core.ErrRefExists:
		a, final = answer{text: string(code)}, true
	case code == core.ErrStorage, code == core.ErrFenced, code == core.ErrFull, code == core.ErrUnavailable:
		a = answer{text: string(code)}
	default:
		w.failf("%s answered %v with %v (%v)", p.name, op, err, errors.Unwrap(err))
	}
	w.logf("%s answers %v, sent at %.9f: %+v", p.name, op, time.Duration(call).Seconds(), a)
	w.counts[string(code)]++
	w.checkCap(p)
	if request, ok := op.(promote); ok {
		request.count(w.counts, a)
	}
	if reads && err == nil && final {
		w.checkSnippets(a)
		w.counts[patchFound] += strings.Count(a.text, "+")
	}
	if _, upkeep := op.(compact); upkeep || !final && (reads || a.text != unknown) {
		return a, final
	}
	w.history = append(w.history, porcupine.Operation{Input: op, Call: since, Output: a, Return: w.now()})

	// A ref that is not written reports the version of its own last change.
	if a.version > 0 && (a.committed || !w.refs) && (a.version < floor || a.committed && a.version == floor) {
		w.failf("%s answered %v with version %d, after version %d", p.name, op, a.version, floor)
	}
	if op == operation(search{}) && a.version == 0 && a.text == "" && p.version > 0 && !w.dropped {
		w.failf("lost or invented: the scope looks empty to %s", p.name)
	}
	w.version, p.version = max(w.version, a.version), max(p.version, a.version)
	if a.committed {
		p.currentAsOf = max(p.currentAsOf, call)
	}
	return a, final
}
