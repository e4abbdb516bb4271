package architecture

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wardcast/wardcast/internal/testenv"
)

func TestConditionsHideNoSideEffects(t *testing.T) {
	files := token.NewFileSet()
	err := filepath.WalkDir(testenv.Root(), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for _, init := range sideEffects(file) {
			t.Errorf("%s: move this statement out of the condition, onto its own line", files.Position(init.Pos()))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestSideEffectsAreRecognised(t *testing.T) {
	for statement, want := range map[string]int{
		"if x := f(); x > 0 {}":                   0,
		"if s.x, err = f(); err != nil {}":        0,
		"switch x, ok = m[k]; { case !ok: }":      0,
		"if x, err = f(); x > 0 {}":               1,
		"if s.x = f(); s.x > 0 {}":                1,
		"if n++; n > 0 {}":                        1,
		"if x {} else if c.Inc(); y {}":           1,
		"switch delete(m, k); { case x: }":        1,
		"switch f(); x.(type) {}":                 1,
		"switch x, err = f(); { case x: g(err) }": 1,
	} {
		file, err := parser.ParseFile(token.NewFileSet(), "", "package p; func _() {"+statement+"}", 0)
		if err != nil {
			t.Fatal(err)
		}
		if got := len(sideEffects(file)); got != want {
			t.Errorf("%s: found %d, want %d", statement, got, want)
		}
	}
}

// sideEffects returns the initialisers of if and switch statements that are not allowed.
func sideEffects(file *ast.File) (found []ast.Stmt) {
	for node := range ast.Preorder(file) {
		var init ast.Stmt
		var conditions []ast.Expr
		switch s := node.(type) {
		case *ast.IfStmt:
			init, conditions = s.Init, []ast.Expr{s.Cond}
		case *ast.TypeSwitchStmt:
			init = s.Init
		case *ast.SwitchStmt:
			init = s.Init
			if s.Tag != nil {
				conditions = append(conditions, s.Tag)
			}
			for _, clause := range s.Body.List {
				conditions = append(conditions, clause.(*ast.CaseClause).List...)
			}
		}
		if init != nil && !allowed(init, conditions) {
			found = append(found, init)
		}
	}
	return found
}

var outcomeName = regexp.MustCompile(`^(err|ok|found|\w+Err)$`)

// allowed accepts a declaration, or an assignment whose last result is an error or a flag that a condition tests.
func allowed(init ast.Stmt, conditions []ast.Expr) bool {
	assign, ok := init.(*ast.AssignStmt)
	if !ok || assign.Tok == token.DEFINE {
		return ok
	}
	outcome, ok := assign.Lhs[len(assign.Lhs)-1].(*ast.Ident)
	if !ok || len(assign.Rhs) > 1 || !outcomeName.MatchString(outcome.Name) {
		return false
	}
	return slices.ContainsFunc(conditions, func(condition ast.Expr) bool {
		for node := range ast.Preorder(condition) {
			if name, ok := node.(*ast.Ident); ok && name.Name == outcome.Name {
				return true
			}
		}
		return false
	})
}
