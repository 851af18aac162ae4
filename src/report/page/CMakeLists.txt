target_sources(libtutti PRIVATE chart.c curves.c details.c page.c run.c runs.c series.c summary.c
    units.c verdict.c)
tutti_embed(libtutti report.css)
