# irace with its default settings and the t-test, which suits a mean. Each run is asked of the calling process.
arguments <- commandArgs(trailingOnly = TRUE)
parameters <- irace::readParameters(text = arguments[1])
start <- tempfile()
writeLines(arguments[2], start)
answers <- file("stdin", "r")

ask <- function(experiment, scenario) {
  values <- sapply(experiment$configuration[parameters$names], as.character)
  cat("\nRUN", experiment$id.configuration, experiment$instance, experiment$seed, values, "\n")
  flush(stdout())
  list(cost = as.numeric(readLines(answers, 1)))
}

log <- tempfile(fileext = ".Rdata")
scenario <- list(
  targetRunner = ask,
  instances = as.character(seq_len(as.integer(arguments[3])) - 1),
  maxExperiments = as.integer(arguments[4]),
  seed = as.integer(arguments[5]) + 1,
  configurationsFile = start,
  testType = "t-test",
  logFile = log
)
invisible(irace::irace(scenario, parameters))

load(log)
for (iteration in seq_along(iraceResults$allElites)) {
  spent <- sum(iraceResults$experimentLog[, "iteration"] <= iteration)
  cat("\nELITES", spent, iraceResults$allElites[[iteration]], "\n")
}
