package sim

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/schema"
)

// busy is a system in which every mechanism has something in hand.
func busy() *Sim {
	m := queued()
	m.Steady, m.Optional, m.Sampling = false, true, million/2
	m.Audience[Zone] = []Segment{{"east", 1000}}
	for _, kind := range []schema.NodeKind{schema.Balancer, schema.Cache, schema.Database} {
		node := int32(len(m.Nodes))
		m.Nodes = append(m.Nodes, Node{Name: string(kind), Kind: kind, First: node, Count: 1, Params: Neutral()})
		m.Instances = append(m.Instances, Instance{Name: string(kind), Node: node, Host: None})
	}
	m.Quorum, m.Resolvers = []int32{2}, []int32{2}
	addHost(m, 0, 1)
	sliced, remark := onOp(2, Errors, 0.1), onNode(0, Remark, 1)
	sliced.Only.Traits[Zone], remark.Text = 1, "hello"
	slicedLink := onLink(0, Delay, 1)
	slicedLink.Only = sliced.Only
	s := play(m, onNode(1, Consumers, 2), sliced, slicedLink, remark)
	s.Announce(schema.Event{ID: "chg-1"})
	if err := s.Apply(schema.Action{Type: UndoChange, Key: "chg-1"}); err != nil {
		panic(err)
	}
	s.Run(s.Now() + 100*Millisecond)
	return s
}

// sharedWith returns the path of something mutable that a and b both refer to, or "".
func sharedWith(a, b reflect.Value, path string) string {
	// These are never changed, and a record's rows are only ever appended to.
	fixed := []reflect.Type{reflect.TypeFor[*Model](), reflect.TypeFor[*phrase](), reflect.TypeFor[*failure]()}
	appendOnly := strings.HasPrefix(path, ".records.") && !strings.HasSuffix(path, ".lives")
	switch kind := a.Kind(); {
	case slices.Contains(fixed, a.Type()):
	case kind == reflect.Slice && appendOnly:
		if a.Pointer() == b.Pointer() && b.Cap() > b.Len() {
			return path
		}
	case kind == reflect.Pointer, kind == reflect.Map, kind == reflect.Slice:
		holds := !a.IsNil() && (kind != reflect.Slice || b.Cap() > 0)
		if holds && a.Pointer() == b.Pointer() {
			return path
		}
		if holds && a.Type() != reflect.TypeFor[*Sim]() {
			return sharedWithin(a, b, path)
		}
	default:
		return sharedWithin(a, b, path)
	}
	return ""
}

func sharedWithin(a, b reflect.Value, path string) (found string) {
	look := func(a, b reflect.Value, step string) {
		if found == "" {
			found = sharedWith(a, b, path+step)
		}
	}
	switch a.Kind() {
	case reflect.Pointer, reflect.Interface:
		look(a.Elem(), b.Elem(), "("+a.Elem().Type().Name()+")")
	case reflect.Struct:
		for i := range a.NumField() {
			look(a.Field(i), b.Field(i), "."+a.Type().Field(i).Name)
		}
	case reflect.Slice, reflect.Array:
		for i := range a.Len() {
			look(a.Index(i), b.Index(i), "[]")
		}
	case reflect.Map:
		for _, key := range a.MapKeys() {
			look(a.MapIndex(key), b.MapIndex(key), "[]")
		}
	}
	return found
}

func TestAForkSharesNothingMutable(t *testing.T) {
	s := busy()
	fork := s.Fork()
	if path := sharedWith(reflect.ValueOf(*s), reflect.ValueOf(*fork), ""); path != "" {
		t.Errorf("a fork shares %s with its origin", path)
	}
	find[*queues](fork).of[1].backlog = find[*queues](s).of[1].backlog
	if path := sharedWith(reflect.ValueOf(*s), reflect.ValueOf(*fork), ""); !strings.HasSuffix(path, ".backlog") {
		t.Errorf("a shared backlog was found as %q", path)
	}
}

func TestAForkGoesOnAsItsOriginDoes(t *testing.T) {
	s, untouched := busy(), busy()
	fork, end := s.Fork(), s.Now()+Minute
	for _, each := range []*Sim{fork, s, untouched} {
		each.Run(end)
	}
	want := untouched.Telemetry()
	if !reflect.DeepEqual(fork.Telemetry(), want) || !reflect.DeepEqual(s.Telemetry(), want) {
		t.Error("a fork or its origin differs from a run that was never forked")
	}
}

func TestNamesMeanWhatTheyDidInFormat1(t *testing.T) {
	s := busy()
	m := *s.Model()
	m.Optional = false
	for _, info := range play(&m).Series() {
		if guessed := schema.GuessMeaning(info.Name, info.Unit); guessed != info.Meaning {
			t.Errorf("%s means %v, and in a dataset of format 1 %v", info.Name, info.Meaning, guessed)
		}
	}
}

func TestEachMechanismHasItsOwnFileAndTheCoreNamesNone(t *testing.T) {
	names, _ := filepath.Glob("*.go")
	owners, core := map[string]string{}, map[string]*ast.File{}
	for _, name := range names {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		declared, isMechanism := declarations(file)
		switch {
		case strings.HasSuffix(name, "_test.go"), name == "mechanisms.go":
		case !isMechanism:
			core[name] = file
		case !slices.Contains(names, strings.TrimSuffix(name, ".go")+"_test.go"):
			t.Errorf("%s has no test of its own", name)
		default:
			for _, identifier := range declared {
				owners[identifier] = name
			}
		}
	}
	for name, file := range core {
		for _, used := range freeNames(file) {
			if owner, owned := owners[used]; owned {
				t.Errorf("%s names %s of %s", name, used, owner)
			}
		}
	}
	if owners["quorum"] != "quorum.go" || core["serve.go"] == nil {
		t.Errorf("the files were sorted wrongly: %v", owners)
	}
}

// declarations lists what a file declares at the top, and says if it has a mechanism.
func declarations(file *ast.File) (names []string, isMechanism bool) {
	for _, declaration := range file.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok {
			isMechanism = isMechanism || function.Name.Name == "attach" && function.Type.Params.NumFields() == 1
			if function.Recv == nil {
				names = append(names, function.Name.Name)
			}
			continue
		}
		for _, spec := range declaration.(*ast.GenDecl).Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				names = append(names, spec.Name.Name)
			case *ast.ValueSpec:
				for _, name := range spec.Names {
					names = append(names, name.Name)
				}
			}
		}
	}
	return names, isMechanism
}

// freeNames lists the identifiers in a file that are not its fields or its own variables.
func freeNames(file *ast.File) []string {
	var used []string
	own, selected := map[string]bool{}, map[*ast.Ident]bool{}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.SelectorExpr:
			selected[node.Sel] = true
		case *ast.Field:
			for _, name := range node.Names {
				own[name.Name] = true
			}
		case *ast.AssignStmt:
			for _, left := range node.Lhs {
				if name, ok := left.(*ast.Ident); ok && node.Tok == token.DEFINE {
					own[name.Name] = true
				}
			}
		case *ast.Ident:
			if !selected[node] {
				used = append(used, node.Name)
			}
		}
		return true
	})
	return slices.DeleteFunc(used, func(name string) bool { return own[name] })
}
