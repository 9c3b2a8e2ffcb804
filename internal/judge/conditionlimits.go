package judge

import (
	"fmt"
	"maps"
	"reflect"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"
)

// The limits of one condition. Expr does not bound the work of its loops, so we count it.
const (
	maxTerms     = 1000
	maxLoopDepth = 3
	// maxSteps bounds one evaluation. A step is one use of an item of a list, or of a character of a text.
	maxSteps = 1_000_000
	// stepsPerList is added for each use of a list, because Expr keeps memory for every loop that it starts.
	stepsPerList = 20
)

// The meter's functions. With a space in the name, they cannot clash with a field or a parameter.
const (
	countItems = "count items"
	countPairs = "count pairs"
)

var (
	errTooLong      = fmt.Errorf("it has more than the limit of %d terms; split it into several conditions", maxTerms)
	errTooDeep      = fmt.Errorf("its loops, such as all and any, nest deeper than the limit of %d", maxLoopDepth)
	errTooManySteps = fmt.Errorf("it takes more than the limit of %d steps; use fewer or shorter loops", maxSteps)
)

// compileBounded compiles a condition for runBounded.
func compileBounded(source string, env environment) (*vm.Program, error) {
	if err := checkShape(source); err != nil {
		return nil, err
	}
	// The meter hides the types of values, so they are checked without it.
	if _, err := expr.Compile(source, expr.Env(env), expr.AsBool(), expr.DisableBuiltin("now")); err != nil {
		return nil, err
	}
	return expr.Compile(source, expr.Env(withMeter(env)), expr.AsBool(), expr.Patch(visitor(addMeter)))
}

// runBounded works out a condition, and gives up after maxSteps.
func runBounded(program *vm.Program, env environment) (bool, error) {
	met, err := expr.Run(program, withMeter(env))
	return met == true, err
}

type visitor func(*ast.Node)

func (v visitor) Visit(node *ast.Node) { v(node) }

// checkShape refuses what is too large whatever the record holds, also in a branch that is rarely taken.
func checkShape(source string) (err error) {
	tree, err := parser.Parse(source)
	if err != nil {
		return err
	}
	// The middle of a < b < c is in the tree twice, so a short text can be a huge tree. Only a panic ends a walk early.
	defer func() {
		if cause := recover(); cause != nil && err == nil {
			panic(cause)
		}
	}()
	terms, depths := 0, map[ast.Node]int{}
	ast.Walk(&tree.Node, visitor(func(node *ast.Node) {
		if loop, isLoop := (*node).(*ast.PredicateNode); isLoop {
			inner := 0
			ast.Walk(&loop.Node, visitor(func(part *ast.Node) { inner = max(inner, depths[*part]) }))
			depths[loop] = inner + 1
		}
		terms++
		switch {
		case depths[*node] > maxLoopDepth:
			err = errTooDeep
			panic(err)
		case terms > maxTerms:
			err = errTooLong
			panic(err)
		}
	}))
	return nil
}

// addMeter passes each list, map and text through the meter where it is used. That counts the rounds of every loop.
func addMeter(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.MemberNode:
		removeMeter(&n.Node)
	case *ast.SliceNode:
		removeMeter(&n.Node)
	case *ast.CallNode:
		removeMeter(&n.Callee)
	case *ast.BinaryNode:
		// Expr tests a whole number against a range without making the list.
		if span, isBinary := withoutMeter(n.Right).(*ast.BinaryNode); isBinary && n.Operator == "in" && span.Operator == ".." {
			n.Right = span
		}
	case *ast.BuiltinNode:
		switch n.Name {
		case "len":
			removeMeter(&n.Arguments[0])
		case "uniq":
			n.Arguments[0] = metered(countPairs, n.Arguments[0])
		}
	case *ast.IdentifierNode, *ast.PointerNode, *ast.ArrayNode, *ast.MapNode:
	default:
		return
	}
	switch (*node).Type().Kind() {
	case reflect.Slice, reflect.Map, reflect.String, reflect.Interface:
		ast.Patch(node, metered(countItems, *node))
	default:
	}
}

func metered(function string, node ast.Node) ast.Node {
	return &ast.CallNode{Callee: &ast.IdentifierNode{Value: function}, Arguments: []ast.Node{node}}
}

// removeMeter is for a use that does not go through all the items, such as taking one of them.
func removeMeter(node *ast.Node) { *node = withoutMeter(*node) }

func withoutMeter(node ast.Node) ast.Node {
	if call, isCall := node.(*ast.CallNode); isCall && call.Callee.String() == countItems {
		return call.Arguments[0]
	}
	return node
}

// meter counts the steps of one evaluation. It panics at the limit, and Expr turns that into an error.
type meter struct{ steps int }

func withMeter(env environment) environment {
	m := &meter{}
	all := environment{
		countItems: func(value any) any { m.countItems(reflect.ValueOf(value)); return value },
		countPairs: func(value any) any { m.countPairs(reflect.ValueOf(value)); return value },
	}
	maps.Copy(all, env)
	return all
}

func (m *meter) add(steps int) {
	if m.steps += steps; m.steps > maxSteps {
		panic(errTooManySteps)
	}
}

func (m *meter) countItems(value reflect.Value) {
	switch value.Kind() {
	case reflect.Interface:
		m.countItems(value.Elem())
	case reflect.String:
		m.add(value.Len())
	case reflect.Slice, reflect.Map:
		m.add(stepsPerList + value.Len())
		for _, item := range value.Seq2() {
			m.countItems(item)
		}
	default:
	}
}

// countPairs is for a function that compares each item with every other.
func (m *meter) countPairs(list reflect.Value) {
	if list.Kind() == reflect.Slice {
		m.add(list.Len() * list.Len() / 2)
	}
}
