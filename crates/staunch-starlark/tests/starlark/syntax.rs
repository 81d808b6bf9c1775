//! The shape of the tree, and the values of literals.

use staunch_starlark::ast::{Argument, Body, Clause, Expr, ExprId, Stmt, Tree};
use staunch_starlark::limits::{MAX_DEPTH, MAX_NESTING};

use crate::{VALID, codes, parse, resolve};

/// The tree of an expression, with every operator in parentheses.
fn shape(tree: &Tree, expr: ExprId) -> String {
    let group = |name: &str, parts: &[ExprId]| {
        format!("({name} {})", parts.iter().map(|&part| shape(tree, part)).collect::<Vec<_>>().join(" "))
    };
    match &tree.exprs[expr].kind {
        Expr::Name(name) => tree.text(*name).into(),
        Expr::Parenthesised(inner) => shape(tree, *inner),
        Expr::Tuple(items) => group("tuple", items),
        Expr::Unary(operator, operand) => group(&format!("{operator:?}"), &[*operand]),
        Expr::Binary(operator, left, right) => group(&format!("{operator:?}"), &[*left, *right]),
        Expr::Conditional { condition, then, otherwise } => group("if", &[*condition, *then, *otherwise]),
        Expr::Lambda(function) if let Body::Lambda(body) = tree.functions[*function].body => group("lambda", &[body]),
        Expr::Attribute(object, name) => group(tree.text(*name), &[*object]),
        Expr::Index(object, index) => group("index", &[*object, *index]),
        Expr::Slice(object, bounds) => {
            group(&format!("slice{:?}", bounds.map(|bound| u8::from(bound.is_some()))), &[*object])
        }
        Expr::Call(callee, arguments) => {
            let positional = arguments.iter().filter_map(|argument| {
                if let Argument::Positional(value) = argument.kind { Some(value) } else { None }
            });
            group("call", &[*callee].into_iter().chain(positional).collect::<Vec<_>>())
        }
        Expr::Comprehension { value, clauses, .. } => {
            let operands = clauses.iter().map(|&(Clause::For { iterable: operand, .. } | Clause::If(operand))| operand);
            group("for", &[*value].into_iter().chain(operands).collect::<Vec<_>>())
        }
        Expr::Try(call) => group("try", &[*call]),
        Expr::Catch(call, fallback) => group("catch", &[*call, *fallback]),
        Expr::CatchBlock { call, body, .. } => group(&format!("block{}", body.len()), &[*call]),
        literal => format!("{literal:?}"),
    }
}

/// The shapes of the expression statements and the conditions of `text`.
fn shapes(text: &str) -> String {
    let file = parse(text);
    assert_eq!(file.syntax_errors(), [], "{text}");
    let shape = |&statement| match &file.tree().stmts[statement].kind {
        Stmt::Expr(expr) => shape(file.tree(), *expr),
        Stmt::If(branches, _) => shape(file.tree(), branches[0].0),
        other => panic!("{other:?}"),
    };
    file.tree().statements.iter().map(shape).collect::<Vec<_>>().join(" ; ")
}

#[test]
fn operators_bind_as_the_specification_says() {
    let cases = [
        ("a or b and not c == d", "(Or a (And b (Not (Equal c d))))"),
        ("not a and not not b", "(And (Not a) (Not (Not b)))"),
        (
            "a < b | c ^ d & e << f + g * h",
            "(Less a (BitOr b (BitXor c (BitAnd d (ShiftLeft e (Add f (Multiply g h)))))))",
        ),
        ("a - b - c // d % e", "(Subtract (Subtract a b) (Remainder (FloorDivide c d) e))"),
        ("-a.b[c](d) * ~e", "(Multiply (Minus (call (index (b a) c) d)) (Invert e))"),
        ("a not in b and c in d", "(And (NotIn a b) (In c d))"),
        ("a if b else c if d else lambda: e, f", "(tuple (if b a (if d c (lambda e))) f)"),
        ("a[b, c]; a[::b]; a[b:]", "(index a (tuple b c)) ; (slice[0, 0, 1] a) ; (slice[1, 0, 0] a)"),
        ("(a); (a,); ()", "a ; (tuple a) ; (tuple )"),
    ];
    cases.into_iter().for_each(|(text, expected)| assert_eq!(shapes(text), expected));
}

#[test]
fn try_and_catch_take_one_call_and_a_fallback_takes_all_that_it_can() {
    let cases = [
        ("try f() + try g()", "(Add (try (call f)) (try (call g)))"),
        ("a + f() catch b - c", "(Add a (catch (call f) (Subtract b c)))"),
        ("f() catch g() catch a if b else c, d", "(tuple (catch (call f) (catch (call g) (if b a c))) d)"),
        ("[a for a in f() catch b if c]", "(for a (catch (call f) b) c)"),
        ("if f() catch a: pass", "(catch (call f) a)"),
        ("a[f() catch b:]", "(slice[1, 0, 0] a)"),
        ("f() catch e:\n  a\n  recover b\n(c)\n-d", "(block2 (call f)) ; c ; (Minus d)"),
        ("f() catch e: a; recover b\nif c: pass", "(block2 (call f)) ; c"),
    ];
    cases.into_iter().for_each(|(text, expected)| assert_eq!(shapes(text), expected));
}

#[test]
fn literals_have_their_values() {
    let cases = [
        ("0x7F; 0o17; 0b101; 00", "Int(127) ; Int(15) ; Int(5) ; Int(0)"),
        (
            "9223372036854775807; 0x8000000000000000",
            r#"Int(9223372036854775807) ; BigInt { radix: 16, digits: "8000000000000000" }"#,
        ),
        ("1.; .5; 1e-2; 01.5", "Float(1.0) ; Float(0.5) ; Float(0.01) ; Float(1.5)"),
        (r#"'\a\t\101\119\x41\u00e9\U0001F600\'\"é'"#, r#"String("\u{7}\tA\t9Aé😀'\"é")"#),
        ("'a\\\r\nb'; '''a\r\n'b'\n'''; ''", r#"String("ab") ; String("a\n'b'\n") ; String("")"#),
        (r"r'\n\''; b'\377\xfeé'; rb'\0'", r#"String("\\n\\'") ; Bytes([255, 254, 195, 169]) ; Bytes([92, 48])"#),
    ];
    cases.into_iter().for_each(|(text, expected)| assert_eq!(shapes(text), expected));
    for wrong in [
        "0x",
        "0o8",
        "0b2",
        "017",
        "1e999",
        r"'\q'",
        r"'\x4'",
        r"'\xff'",
        r"'\ud800'",
        r"'\U00110000'",
        r"b'\400'",
        "'''a'",
    ] {
        assert_eq!(codes(resolve(wrong)), ["S0002"], "{wrong}");
    }
}

#[test]
fn a_file_parses_alike_however_it_was_saved_and_keeps_its_comments() {
    let counts = |text: &str| {
        let tree = resolve(text).unwrap().tree().clone();
        assert_eq!(tree.comments.iter().map(|comment| &text[comment.range()]).collect::<Vec<_>>(), ["# the tags"]);
        (tree.statements.len(), tree.stmts.len(), tree.exprs.len())
    };
    assert_eq!(counts(&format!("\u{feff}{}", VALID.trim_end().replace('\n', "\r\n"))), counts(VALID));
    assert_eq!(counts(VALID).0, 9);
}

#[test]
fn nesting_and_chains_work_up_to_their_limits_on_a_small_stack() {
    let shapes = [
        ("[", "]", MAX_NESTING),
        ("-", "", MAX_NESTING),
        ("lambda: ", "", MAX_NESTING),
        ("", " + 1", MAX_DEPTH),
        ("", ".a", MAX_DEPTH),
    ];
    for (open, close, limit) in shapes {
        let text = |depth: u32| format!("{}len{}", open.repeat(depth as usize), close.repeat(depth as usize));
        assert!(resolve(&text(limit - 5)).is_ok(), "{open}{close}");
        assert_eq!(codes(resolve(&text(limit + 1))), ["S0003"], "{open}{close}");
    }
    let blocks = |depth: u32| {
        (0..depth as usize).map(|level| format!("{:level$}def f():\n", "")).collect::<String>()
            + &" ".repeat(depth as usize)
            + "pass"
    };
    assert!(resolve(&blocks(MAX_NESTING - 5)).is_ok());
    assert_eq!(codes(resolve(&blocks(MAX_NESTING + 1))), ["S0003"]);
    assert!(resolve(&format!("def f(n):\n if n: pass\n{}", " elif n: pass\n".repeat(2 * MAX_DEPTH as usize))).is_ok());
}
