package frozen

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"searchd/internal/testkit/testenv"
)

func TestTheGoAPIIsAsPromised(t *testing.T) {
	host := exported(t, nil, "./core/...", "./host/...", "./plugins", "./plugins/dates", "./plugins/mediatype", "./simd")
	guest := exported(t, []string{"GOOS=wasip1", "GOARCH=wasm"}, "./plugins/sdk")
	Check(t, "go", slices.Concat(host, guest))

	list := exec.Command(testenv.Program(t, "go"), "list", "-f", `{{if ne .Name "main"}}{{.ImportPath}}{{end}}`, "./...")
	list.Dir = testenv.Root(t)
	paths, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	for path := range strings.FieldsSeq(string(paths)) {
		if public(path) && !slices.Contains(host, "package "+path) && !slices.Contains(guest, "package "+path) {
			t.Errorf("%s can be imported: move it under internal, or list it here", path)
		}
	}
}

func public(path string) bool { return !strings.Contains(path+"/", "/internal/") }

// exported describes the public packages that some patterns match.
func exported(t *testing.T, env []string, patterns ...string) (lines []string) {
	list := exec.Command(testenv.Program(t, "go"), append([]string{"list", "-export", "-deps", "-f", "{{.ImportPath}}\t{{.DepOnly}}\t{{.Export}}"}, patterns...)...)
	list.Dir, list.Env = testenv.Root(t), append(os.Environ(), env...)
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	packages := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(files[path]) })
	for line := range strings.Lines(string(out)) {
		columns := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		files[columns[0]] = columns[2]
		if columns[1] == "true" || !public(columns[0]) {
			continue
		}
		p, err := packages.Import(columns[0])
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, "package "+p.Path())
		for _, name := range p.Scope().Names() {
			if object := p.Scope().Lookup(name); object.Exported() {
				for _, fact := range facts(object) {
					lines = append(lines, p.Name()+"."+name+fact)
				}
			}
		}
	}
	return lines
}

// facts leaves out what may change freely: parameters' names, and the value of a
// number, which is a default or a limit. A string's value is kept, since it is compared.
func facts(object types.Object) []string {
	switch object := object.(type) {
	case *types.Const:
		if value := object.Val().ExactString(); strings.HasPrefix(value, `"`) {
			return []string{" const " + typeString(object.Type()) + " = " + value}
		}
		return []string{" const " + typeString(object.Type())}
	case *types.Var:
		return []string{" var " + typeString(object.Type())}
	case *types.Func:
		return []string{" " + typeString(object.Type())}
	}
	var all []string
	methods := types.NewMethodSet(types.NewPointer(object.Type()))
	for method := range methods.Methods() {
		if method.Obj().Exported() {
			all = append(all, "."+method.Obj().Name()+" "+typeString(method.Type()))
		}
	}
	switch under := object.Type().Underlying().(type) {
	case *types.Struct:
		all = append(all, " struct")
		for i := range under.NumFields() {
			if field := under.Field(i); field.Exported() {
				all = append(all, "."+field.Name()+" "+typeString(field.Type()))
			}
		}
	case *types.Interface: // Users implement these, so a new method is a break too.
		var set []string
		for method := range under.Methods() {
			set = append(set, method.Name()+" "+typeString(method.Type()))
		}
		all = append(all, " interface { "+strings.Join(set, "; ")+" }")
	default:
		all = append(all, " type "+typeString(under))
	}
	return all
}

func typeString(typ types.Type) string {
	signature, ok := typ.(*types.Signature)
	if !ok {
		return types.TypeString(typ, func(p *types.Package) string {
			if !public(p.Path()) { // Users know it by an alias, so it may move.
				return "internal"
			}
			return p.Name()
		})
	}
	list := func(tuple *types.Tuple) string {
		var all []string
		for v := range tuple.Variables() {
			all = append(all, typeString(v.Type()))
		}
		return strings.Join(all, ", ")
	}
	more := map[bool]string{true: "..."}[signature.Variadic()]
	return fmt.Sprintf("func(%s%s) (%s)", list(signature.Params()), more, list(signature.Results()))
}
