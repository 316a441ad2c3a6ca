-- Turns on the summaries and the lenses, in one buffer and not for the whole editor.

local M = {}

---Before Neovim 0.12, lenses do not keep up with the text by themselves.
---@param buffer integer
local function keep_refreshing_lenses(buffer)
  local function refresh()
    vim.lsp.codelens.refresh({ bufnr = buffer }) ---@diagnostic disable-line: deprecated
  end
  vim.api.nvim_create_autocmd("LspNotify", {
    group = vim.api.nvim_create_augroup("pi-lsp.lenses." .. buffer, {}),
    callback = function(event)
      if not vim.api.nvim_buf_is_loaded(buffer) then
        return true
      elseif vim.tbl_get(event.data, "params", "textDocument", "uri") == vim.uri_from_bufnr(buffer) then
        refresh()
      end
    end,
  })
  refresh()
end

---@param buffer integer
function M.show(buffer)
  vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
  if vim.lsp.codelens.enable then
    vim.lsp.codelens.enable(true, { bufnr = buffer })
  else
    keep_refreshing_lenses(buffer)
  end
end

return M
