// Package ops owns the table of everything that can be asked of searchd, and runs
// those operations on an engine.
//
// A row of the table states an operation's route, the right that it needs, where in
// a cluster it runs, how a feed guards it, its types and its body. Access control,
// routing, the HTTP server and the HTTP client read the row, and so none of them
// changes for a new operation. A row that leaves one of them without an answer
// panics when the program starts.
//
// Every layer is a [Service] that wraps the next one, so a command works the same on
// storage that it opened itself and through a server. Failures are *core.Error.
package ops

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// A Need is what an operation asks of its caller's key or token. The zero Need admits nobody.
type Need uint8

const (
	// Public needs no credential.
	Public Need = iota + 1
	// ToSearch is met by any key or token. It is for what obeys a token's filter, or
	// shows nothing of a scope's content.
	ToSearch
	// ToRead is for what shows a whole scope, so a token with a filter fails it.
	ToRead
	// ToWrite is for changes to sources and refs.
	ToWrite
	// ToManage is for an admin of the scope.
	ToManage
	// ToMint is met by any key, and by no token.
	ToMint
	// ToObserve is for figures that sum over all scopes: it takes a key to them all.
	ToObserve
	// ToOperate is for what reaches beyond scopes: it takes an admin of them all.
	ToOperate
	// AsNode is for what the nodes of a cluster ask each other. No key meets it.
	AsNode
)

// A Kind says which node of a cluster runs an operation, and whether it may be repeated.
type Kind uint8

const (
	// Write runs on the scope's owner. It is sent again only if it certainly had no
	// effect: if it may have arrived and has no answer, it is ambiguous.
	Write Kind = iota + 1
	// OwnerRead runs on the scope's owner, and may be repeated.
	OwnerRead
	// ReplicaRead runs on the scope's owner or a read replica, and may be repeated.
	ReplicaRead
	// NodeLocal runs on the node that receives it, and changes no scope.
	NodeLocal
)

// A FeedRule says what an operation may do with a scope that follows a journal.
type FeedRule uint8

const (
	// FeedRefuses keeps it from the scope, which only its feed changes. This is the
	// zero value, so a row that says nothing is safe.
	FeedRefuses FeedRule = iota
	// FeedCovers runs it only while the feed covers the scope. It is for reads of content.
	FeedCovers
	// FeedIgnores is for what neither shows the scope's content nor changes it.
	FeedIgnores
	// FeedAskedByBody is FeedRefuses, except where the body itself asks the feed.
	FeedAskedByBody
)

// A Spec is what a row states, besides its types and its body.
type Spec struct {
	// Method and Path are the route. In a path, {scope} takes a scope's name, and a
	// last {name} takes all the rest.
	Method, Path string
	// Need must be met on the {scope}, if the path has one.
	Need Need
	Kind Kind
	Feed FeedRule
	// MainOnly, if set, refuses any ref but main, and tells the caller why.
	MainOnly string
	// Upload says that the body waits for the memory of writes, however small it is.
	Upload bool
	// Monitoring says that it shows the server's state, so that overload never sheds it.
	Monitoring bool
}

// Scoped reports whether the path names a scope. Such a route also takes ?ref=.
func (s *Spec) Scoped() bool { return strings.Contains(s.Path, "{scope}") }

// An Operation is a row of the table, as the layers see it that handle every row alike.
type Operation struct {
	Spec
	Binding
	// Answer is the type of the answer's JSON, or of each of its lines if it Streams.
	Answer reflect.Type
	// Streams says that the request's type is Sink, and the answer is JSON Lines.
	Streams bool

	newValues func() (in, out any)
	run       func(context.Context, target, Call) error
}

// An Op is an Operation with the types of its request and its answer.
type Op[In, Out any] struct{ *Operation }

// None is the request of an operation that takes nothing, or the answer of a stream.
type None struct{}

var table []*Operation

// All returns every row of the table.
func All() []*Operation { return slices.Clone(table) }

// A body does an operation's work on this process's engine.
type body[In, Out any] func(ctx context.Context, t target, in In) (Out, error)

// define adds a row to the table.
func define[In, Out any](spec Spec, run body[In, Out]) Op[In, Out] {
	op := &Operation{Spec: spec, Binding: bindingOf[In](), Answer: reflect.TypeFor[Out]()}
	if reflect.TypeFor[In]() == reflect.TypeFor[Sink]() {
		op.Streams, op.Answer = true, reflect.TypeFor[core.Upsert]()
	}
	op.newValues = func() (in, out any) { return new(In), new(Out) }
	op.run = func(ctx context.Context, t target, c Call) (err error) {
		*c.Out.(*Out), err = run(ctx, t, *c.In.(*In))
		return err
	}
	if flaw := op.flaw(); flaw != "" {
		panic("ops: " + spec.Method + " " + spec.Path + " " + flaw)
	}
	table = append(table, op)
	return Op[In, Out]{op}
}

// flaw says why some layer could not handle the row safely, or returns "".
func (op *Operation) flaw() string {
	c := op.NewCall()
	switch {
	case op.Need == 0 || op.Need == Public:
		return "needs a right"
	case op.Kind == 0:
		return "needs a Kind"
	case op.Kind != NodeLocal && !op.Scoped() && c.JointQuery() == nil:
		return "names no scope by which to route it"
	case op.Need == ToSearch && op.Scoped() && c.Query() == nil:
		return "admits tokens with a filter, but has no query to put the filter on"
	case op.Kind == Write && (op.Need == ToSearch || op.Need == ToRead):
		return "writes with the right to read"
	case op.Streams && op.Feed == FeedCovers:
		return "would show sources before the feed has confirmed them"
	case strings.HasSuffix(op.Path, "{name}") != (op.nameField != nil):
		return `must have both a {name} and a field tagged path:"name", or neither`
	}
	return ""
}

// A Service runs calls, itself or through the Service that it wraps.
type Service interface {
	// Do puts the answer in c.Out. It may change c.In, and keeps neither once it returns.
	Do(ctx context.Context, c Call) error
}

// A Call is one request for an operation.
type Call struct {
	Op *Operation
	// Scope is empty unless the operation is Scoped.
	Scope string
	// In and Out point to the request and the answer, of the operation's types.
	In, Out any

	ref    string
	hasRef bool
}

// Call runs the operation on a service. The scope is "" for one that has none.
func (op Op[In, Out]) Call(ctx context.Context, svc Service, scope string, in In) (out Out, err error) {
	err = svc.Do(ctx, Call{Op: op.Operation, Scope: scope, In: &in, Out: &out})
	return out, err
}

// Match returns the request and the answer of a call, if it is for this operation.
func (op Op[In, Out]) Match(c Call) (in *In, out *Out, ok bool) {
	if c.Op != op.Operation {
		return nil, nil, false
	}
	return c.In.(*In), c.Out.(*Out), true
}

// NewCall returns a call whose request and answer are zero.
func (op *Operation) NewCall() Call {
	in, out := op.newValues()
	return Call{Op: op, In: in, Out: out}
}

// ClearAnswer makes the call's answer zero.
func (c Call) ClearAnswer() { reflect.ValueOf(c.Out).Elem().SetZero() }

// Clear makes the call's request and answer zero, so that it can be used again.
func (c Call) Clear() {
	reflect.ValueOf(c.In).Elem().SetZero()
	c.ClearAnswer()
}

// Ref returns the ref that the call reads or writes, where "" is main.
func (c Call) Ref() string { return c.ref }

// At returns the call at a ref, where "" is main. It is the only way to give a call a
// ref, so no layer need check Spec.MainOnly again.
func (c Call) At(ref string) (Call, error) {
	if c.Op.MainOnly != "" && !IsMain(ref) {
		return c, wire.Errorf(core.ErrInvalid, "ref: %s", c.Op.MainOnly)
	}
	c.ref, c.hasRef = ref, true
	return c, nil
}

// IsMain reports whether a call's ref is main.
func IsMain(ref string) bool { return ref == "" || ref == core.MainRef }

// JointQuery returns the request's query of several scopes, or nil if it has none.
func (c Call) JointQuery() *core.JointQuery {
	switch in := c.In.(type) {
	case *core.JointQuery:
		return in
	case *wire.Step[core.JointQuery]:
		return &in.Query
	}
	return nil
}

// Query returns the request's query, of one scope or several, or nil if the call is no search.
func (c Call) Query() *core.Query {
	if joint := c.JointQuery(); joint != nil {
		return &joint.Query
	}
	q, _ := c.In.(*core.Query)
	return q
}

// At returns svc with its calls at a ref, where "" is main. Of several, the outermost decides.
func At(svc Service, ref string) Service { return atRef{svc, ref} }

type atRef struct {
	inner Service
	ref   string
}

func (a atRef) Do(ctx context.Context, c Call) (err error) {
	if !c.hasRef {
		c, err = c.At(a.ref)
	}
	if err != nil {
		return err
	}
	return a.inner.Do(ctx, c)
}
