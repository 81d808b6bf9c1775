-- Edits a copy of the examples through Neovim's own client. Any failure ends Neovim with the status 1.

vim.cmd.cd(vim.fn.fnameescape(arg[1]))

local function wait_for(what, holds)
  assert(vim.wait(30000, holds, 10), "gave up waiting for " .. what)
end

local function open(path)
  vim.cmd.edit(path)
  wait_for("the server", function()
    return #vim.lsp.get_clients({ bufnr = 0, name = "staunch" }) == 1
  end)
  return vim.api.nvim_get_current_buf()
end

local function go_to(text)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search("\\V" .. text, "c") > 0, "no " .. text)
end

local function has(buffer, text)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, true), "\n"):find(text, 1, true) ~= nil
end

local function append(line)
  vim.api.nvim_buf_set_lines(0, -1, -1, true, { line })
  vim.fn.cursor(vim.fn.line("$"), #line)
end

--- Waits until the diagnostics of a buffer mark just these texts.
local function expect_marked(buffer, texts)
  wait_for("diagnostics on " .. vim.inspect(texts), function()
    local marked = vim.tbl_map(function(it)
      return vim.api.nvim_buf_get_text(buffer, it.lnum, it.col, it.end_lnum, it.end_col, {})[1]
    end, vim.diagnostic.get(buffer))
    return vim.deep_equal(marked, texts)
  end)
end

--- Runs an action that opens a floating window, and waits until that shows `text`.
local function expect_float(action, text)
  action()
  wait_for("a window with " .. text, function()
    local window = vim.b.lsp_floating_preview
    return window and vim.api.nvim_win_is_valid(window) and has(vim.api.nvim_win_get_buf(window), text)
  end)
  vim.api.nvim_win_close(vim.b.lsp_floating_preview, true)
end

-- Stav: a merged value, a jump to another file, an unsaved library, and a rename in files that are not open.
local main = open("fleet/main.stav")
go_to("port  = 5432")
expect_float(vim.lsp.buf.hover, "services.db.port = 5432")
go_to("web()")
vim.lsp.buf.definition()
wait_for("the jump", function()
  return vim.fn.expand("%:t") == "schema.stav" and vim.fn.expand("<cword>") == "web"
end)
open("fleet/schema.stav")
vim.cmd("%substitute/fn web/fn site/")
expect_marked(main, { "web" })
vim.cmd("%substitute/fn site/fn web/")
expect_marked(main, {})
go_to("flags:")
vim.lsp.buf.rename("options")
wait_for("the rename", function()
  return has(0, "options:")
end)
vim.cmd("silent wall")
local evaluated = vim.system({ "staunch", "eval", "fleet/main.stav", "fleet/prod.stav" }):wait()
assert(evaluated.code == 0 and evaluated.stdout:find('"options"'), evaluated.stderr)

-- Starlark: columns after wide characters, signature help, and formatting.
local script = open("new.star")
append("face='😀é'+typo")
expect_marked(script, { "typo" })
vim.cmd("substitute/typo/chr(1)/")
expect_marked(script, {})
go_to("1)")
expect_float(vim.lsp.buf.signature_help, "chr(codepoint)")
vim.lsp.buf.format({ timeout_ms = 30000 })
assert(has(script, 'face = "😀é" + chr(1)'))

-- STARK: colours, and completion in a declaration that is half typed.
open("fridge.stark")
go_to("penalty ")
wait_for("semantic tokens", function()
  local token = (vim.lsp.semantic_tokens.get_at_pos() or {})[1]
  return token and token.type == "keyword"
end)
append("penalty added = 1; distance half = < a")
local place = vim.lsp.util.make_position_params(0, "utf-16")
local _, answer = next(assert(vim.lsp.buf_request_sync(0, "textDocument/completion", place, 30000)))
assert(vim.iter(answer.result):any(function(item)
  return item.label == "added"
end))

print("Neovim: all three languages work\n")
