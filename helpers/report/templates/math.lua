-- A pandoc filter for formulas: it accepts the TeX that Jupyter accepts, with LaTeX's spacing.

-- A notebook's macro definitions are appended here, and apply to all later formulas.
local macros = [[
\newcommand{\argmin}{\operatorname*{arg\,min}}
\newcommand{\argmax}{\operatorname*{arg\,max}}
\newcommand{\textcolor}[2]{#2}
]]
local definition_patterns = {
  "\\r?e?newcommand%s*%b{}%s*%b[]%s*%b{}",
  "\\r?e?newcommand%s*%b{}%s*%b{}",
  "\\DeclareMathOperator%*?%s*%b{}%s*%b{}",
  "\\def%s*\\%a+[#%d]*%b{}",
}

local function register_macro(definition)
  macros = macros .. definition:gsub("^\\newcommand", "\\renewcommand")
  return ""
end

-- Rewrite a formula in the subset of TeX that pandoc supports.
local function expand_macros(tex)
  if not tex:find("\\text") then tex = tex:gsub("([^\\])\\&", "%1\\text{\\&}") end
  tex = tex:gsub("\\tag%*?%s*{(.-)}", "\\qquad\\text{(%1)}")
  tex = tex:gsub("{,}", "\\text{,}")
  for _, font in ipairs { "rm", "bf", "it", "cal" } do
    tex = tex:gsub("{%s*\\" .. font .. "%f[%A](.-)}", "{\\math" .. font .. "{%1}}")
    tex = tex:gsub("\\" .. font .. "%f[%A]%s*(%w+)", "\\math" .. font .. "{%1}")
  end
  for _, pattern in ipairs(definition_patterns) do tex = tex:gsub(pattern, register_macro) end
  local is_parsed, document = pcall(pandoc.read, macros .. "\\[" .. tex .. "\\]", "latex")
  if is_parsed then document:walk { Math = function(formula) tex = formula.text end } end
  return tex
end

-- In Typst, a string that no font command wraps is the name of an operator.
local font_commands = { upright = true, bold = true, italic = true, mono = true, sans = true }
local function wrap_operator(prefix, name)
  if font_commands[prefix:sub(1, -2)] or not name:find('^"%a') then return end
  local has_limits = name:find('min"') or name:find('max"')
  if has_limits then return prefix .. "op(" .. name .. ", limits: #true)" end
  return prefix .. "op(" .. name .. ")"
end

-- Convert a formula to Typst, and correct pandoc's spacing around bars, operators and brackets.
local function convert_to_typst(formula)
  local document = pandoc.Pandoc { pandoc.Plain { formula } }
  local code = pandoc.write(document, "typst", { wrap_text = "none" }):gsub("%s+$", "")
  local matrix_delimiter = 'delim: "|"'
  if formula.text:find("Vmatrix") then matrix_delimiter = 'delim: "‖"' end
  if code:sub(1, 1) == "$" and not code:find('\\"') then
    code = code:gsub('(%a*%(?)(%b"")', wrap_operator)
      :gsub("#scale%(x: (%d+%%), y: %d+%%%)%[(\\?.[^]]*)%]", "stretch(%2, size: #%1)") -- \big
      :gsub("stretch%(([{}])", "stretch(\\%1") -- \big\{
      :gsub("#h%(%-1em%)", "#h(-0.17em)") -- \!
      :gsub('delim: "||"', matrix_delimiter) -- vmatrix and Vmatrix
      :gsub('upright%(" ?([^"]-%S) ?"%)', 'upright("%1")') -- spaces at the ends of \text
      :gsub('upright%(","%)', 'class("normal", \\,)') -- {,}
      :gsub("\\|", 'class("normal", \\|)') -- |
      :gsub("%f[%w.]parallel%f[^%w.]", 'class("normal", bar.v.double)') -- \|
      :gsub("∥(.-)∥", "lr(bar.v.double %1 bar.v.double)") -- \lVert, \rVert
  end
  return pandoc.RawInline("typst", code)
end

function Math(formula)
  formula.text = expand_macros(formula.text)
  if not formula.text:find("%S") then return {} end
  if FORMAT == "typst" then return convert_to_typst(formula) end
  return formula
end
