-- Opens a faulty kernel, hovers, applies the quick fix, and prints what Neovim showed as JSON.
vim.cmd("filetype on")
vim.cmd.edit(arg[1])
local function wait_for(count)
  vim.wait(60000, function() return #vim.diagnostic.get(0) == count end, 20)
  return vim.tbl_map(function(found) return { found.code, found.lnum, found.col } end, vim.diagnostic.get(0))
end

local before = wait_for(1)
vim.api.nvim_win_set_cursor(0, { before[1][2] + 1, before[1][3] })
local client = vim.lsp.get_clients({ name = "asspace" })[1]
local place = vim.lsp.util.make_position_params(0, client.offset_encoding)
local hover = client:request_sync("textDocument/hover", place, 60000).result.contents.value
vim.lsp.buf.code_action({ apply = true })
local after = wait_for(0)
io.stdout:write(vim.json.encode({ before = before, hover = hover, after = after, line = vim.api.nvim_get_current_line() }))
