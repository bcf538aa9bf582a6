title: rbfbook
author: the rbfbook authors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [".*", _build, "**/.ipynb_checkpoints"]
execute:
  execute_notebooks: force
  timeout: 300
  stderr_output: remove
parse:
  myst_enable_extensions: [colon_fence, dollarmath]
html:
  home_page_in_navbar: true
sphinx:
  recursive_update: true
  local_extensions: { checked_build: book/_ext }
  config:
    extensions: # Jupyter Book's own list, less what needs a network
      - checked_build
      - jupyter_book
      - myst_nb
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
      - sphinx-mathjax-offline
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_external_toc
      - sphinx_togglebutton
    html_context: { default_mode: auto }
    html_static_path: [book/_static]
    html_css_files: [book.css]
    autodoc_typehints: none
    autodoc_member_order: bysource
    numfig: false
    myst_heading_anchors: 2
    nb_execution_raise_on_error: true
    nb_merge_streams: true
    nb_render_markdown_format: myst
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    html_theme_options:
      navbar_persistent: []
      home_page_in_toc: true
