package criteria

import (
	"errors"
	"slices"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"github.com/wardcast/wardcast/clinical"
)

// maxExpression is the length of the longest condition. It has no loops or calls, so that bounds its cost too.
const maxExpression = 1000

// A truth has four values, which is why expr only parses a condition, and does not run it.
// In this order, "and" takes the lesser of two and "or" the greater.
type truth int

const (
	no       truth = iota
	unknown        // a reading is missing
	possibly       // it depends on what a bound stands for, or on which of two readings is right
	yes
)

func truthOf(can, must bool) truth {
	switch {
	case must:
		return yes
	case can:
		return possibly
	}
	return no
}

func (t truth) not() truth { return [...]truth{yes, unknown, possibly, no}[t] }

// The two types that an expression can have. A word is only ever compared.
type (
	claim    func(*judging) truth
	quantity func(*judging) (numbers interval, known bool)
)

// An expression compiles one condition.
type expression struct {
	*compiler
	at    path
	codes []string // the variables in it
}

func (c *compiler) condition(at path, line Condition) {
	e := expression{compiler: c, at: at.key("if")}
	step := c.step(at, line.If, line.Grade)
	if line.If == "" || len(line.If) > maxExpression {
		c.refuse(e.at, "needs a condition of at most %d characters", maxExpression)
		return
	}
	tree, err := parser.Parse(line.If)
	if placed, ok := errors.AsType[*file.Error](err); ok {
		c.refuse(e.at, "%s, at character %d", placed.Message, placed.From+1)
		return
	} else if err != nil {
		c.refuse(e.at, "%v", err)
		return
	}
	before := len(c.mistakes)
	holds := e.claim(tree.Node)
	if len(e.codes) == 0 && len(c.mistakes) == before {
		c.refuse(e.at, "names no variable")
	}
	c.tests = append(c.tests, func(j *judging) {
		answer := holds(j)
		for _, code := range e.codes {
			switch s := j.sample(code); answer {
			case no:
				j.show(s, false)
			case unknown:
				j.need(code)
			default:
				j.meet(step, s)
			}
		}
	})
}

func (e *expression) claim(node ast.Node) claim {
	switch n := node.(type) {
	case *ast.UnaryNode:
		if n.Operator == "not" || n.Operator == "!" {
			inner := e.claim(n.Node)
			return func(j *judging) truth { return inner(j).not() }
		}
	case *ast.BinaryNode:
		switch n.Operator {
		case "and", "&&":
			a, b := e.claim(n.Left), e.claim(n.Right)
			return func(j *judging) truth { return min(a(j), b(j)) }
		case "or", "||":
			a, b := e.claim(n.Left), e.claim(n.Right)
			return func(j *judging) truth { return max(a(j), b(j)) }
		case "!=":
			equal := e.claim(&ast.BinaryNode{Operator: "==", Left: n.Left, Right: n.Right})
			return func(j *judging) truth { return equal(j).not() }
		case "in":
			if list, ok := n.Right.(*ast.ArrayNode); ok {
				return e.among(n.Left, list.Nodes...)
			}
		case "==":
			if v := e.named(n.Left); v != nil && len(v.Words) > 0 {
				return e.among(n.Left, n.Right)
			}
			return e.compare(n.Operator, n.Left, n.Right)
		case "<", "<=", ">", ">=":
			return e.compare(n.Operator, n.Left, n.Right)
		}
	}
	e.refuse(e.at, "%s is not true or false: compare with <, <=, >, >=, ==, != or in, and join with and, or, not", node)
	return nil
}

// named returns the variable that a node is, or nil.
func (e *expression) named(node ast.Node) *clinical.Variable {
	if name, ok := node.(*ast.IdentifierNode); ok {
		return e.catalogue.Find(name.Value)
	}
	return nil
}

func (e *expression) variable(name *ast.IdentifierNode) *clinical.Variable {
	v := e.measure(e.at, name.Value)
	if v != nil {
		e.codes = with(e.codes, v.Name)
	}
	return v
}

// among tests whether a variable of words is one of some.
func (e *expression) among(subject ast.Node, list ...ast.Node) claim {
	name, ok := subject.(*ast.IdentifierNode)
	if !ok {
		e.refuse(e.at, "%s is not a variable whose values are words", subject)
		return nil
	}
	v := e.variable(name)
	if v == nil {
		return nil
	}
	var words []string
	for _, node := range list {
		word, ok := node.(*ast.StringNode)
		switch {
		case len(v.Words) == 0:
			e.refuse(e.at, "%s is a number, and in takes only words", v.Name)
			return nil
		case !ok:
			e.refuse(e.at, "%s is a word, so %s must be one, in quotes", v.Name, node)
			return nil
		}
		e.word(e.at, v, word.Value)
		words = append(words, word.Value)
	}
	return func(j *judging) truth {
		s, listed := j.sample(v.Name), 0
		if s.missing() {
			return unknown
		}
		for _, reading := range s.readings {
			listed += count(slices.Contains(words, reading.Value.Word()))
		}
		return truthOf(listed > 0, listed == len(s.readings))
	}
}

func (e *expression) compare(operator string, left, right ast.Node) claim {
	a, b := e.quantity(left), e.quantity(right)
	for _, pair := range [][2]ast.Node{{left, right}, {right, left}} {
		if x, isNumber := literal(pair[1]); isNumber && e.named(pair[0]) != nil {
			e.number(e.at, e.named(pair[0]), x)
		}
	}
	if operator == ">" || operator == ">=" {
		a, b = b, a
	}
	return func(j *judging) truth {
		x, knownX := a(j)
		y, knownY := b(j)
		switch {
		case !knownX || !knownY:
			return unknown
		case operator == "==":
			return truthOf(x.meets(y), x == y && x.low == x.high)
		case operator == "<" || operator == ">":
			return truthOf(x.low < y.high, x.high < y.low)
		}
		return truthOf(x.low <= y.high, x.high <= y.low)
	}
}

func literal(node ast.Node) (float64, bool) {
	switch n := node.(type) {
	case *ast.IntegerNode:
		return float64(n.Value), true
	case *ast.FloatNode:
		return n.Value, true
	}
	return 0, false
}

func (e *expression) quantity(node ast.Node) quantity {
	if x, ok := literal(node); ok {
		return func(*judging) (interval, bool) { return interval{x, x}, true }
	}
	switch n := node.(type) {
	case *ast.IdentifierNode:
		if v := e.variable(n); v != nil && len(v.Words) > 0 {
			e.refuse(e.at, `%s is a word, not a number: write %[1]s == "…" or %[1]s in ["…"]`, v.Name)
		}
		return func(j *judging) (interval, bool) {
			s := j.sample(n.Value)
			return s.interval, !s.missing()
		}
	case *ast.UnaryNode:
		if n.Operator == "-" {
			return e.quantity(&ast.BinaryNode{Operator: "-", Left: &ast.IntegerNode{}, Right: n.Node})
		}
	case *ast.BinaryNode:
		if slices.Contains([]string{"+", "-", "*", "/"}, n.Operator) {
			a, b := e.quantity(n.Left), e.quantity(n.Right)
			return func(j *judging) (interval, bool) {
				x, knownX := a(j)
				y, knownY := b(j)
				return combine(n.Operator, x, y), knownX && knownY
			}
		}
	}
	e.refuse(e.at, "%s is not a number: use variables, numbers, +, -, * and /", node)
	return nil
}
