-- Declares the command, and watches for files. The server starts when one of them needs it.

if vim.g.loaded_pi_lsp then
  return
end
vim.g.loaded_pi_lsp = true

if vim.fn.has("nvim-0.11") == 0 then
  vim.notify("pi-lsp needs Neovim 0.11 or later. Update Neovim, or remove the plug-in.", vim.log.levels.WARN)
  return
end

-- Not `:Pi`, which another plug-in may own. If none does, Neovim takes that as short for this one.
vim.api.nvim_create_user_command("PiLsp", function(call)
  require("pi-lsp.subcommands").run(call)
end, {
  desc = "Read, search and fork Pi sessions",
  nargs = "*",
  range = true,
  complete = function(typed, line, column)
    return require("pi-lsp.subcommands").complete(typed, line:sub(1, column))
  end,
})

require("pi-lsp.buffers").watch()
