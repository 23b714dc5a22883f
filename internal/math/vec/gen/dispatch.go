package main

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"strings"
)

// A version of a kernel is named with suffix, and runs from the given level up.
type version struct{ suffix, level string }

// dispatch returns a Go file that declares each kernel's versions, and a function
// that calls the best one. Unlike a table of funcs, it lets arguments stay on the stack.
func dispatch(constraint string, versions func(kernel) []version) []byte {
	var out bytes.Buffer
	fmt.Fprintf(&out, "//go:build %s\n\npackage vec\n", constraint)
	for _, k := range kernels {
		var body string
		for _, v := range versions(k) {
			fmt.Fprintf(&out, "\n//go:noescape\nfunc %s%s%s\n", k.name, v.suffix, k.signature)
			body += fmt.Sprintf("case active >= %s:\n%s\n", v.level, k.call(v.suffix))
		}
		if body == "" {
			body = k.call("Go")
		} else {
			body = fmt.Sprintf("switch {\n%sdefault:\n%s\n}", body, k.call("Go"))
		}
		fmt.Fprintf(&out, "\nfunc %s%s {\n%s\n}\n", k.name, k.signature, body)
	}
	text, err := format.Source(out.Bytes())
	check(err)
	return text
}

// call returns the statement that hands k's arguments on to one of its versions.
func (k kernel) call(suffix string) string {
	expr, err := parser.ParseExpr("func" + k.signature)
	check(err)
	signature := expr.(*ast.FuncType)
	var args []string
	for _, field := range signature.Params.List {
		for _, name := range field.Names {
			args = append(args, name.Name)
		}
	}
	call := fmt.Sprintf("%s%s(%s)", k.name, suffix, strings.Join(args, ", "))
	if signature.Results != nil {
		return "return " + call
	}
	return call
}
