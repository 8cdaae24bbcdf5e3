# Grows 500 trees with one peer, and prints as JSON the seconds of the fit alone and the concordance on a test table.
# Arguments: grf or randomForestSRC, training CSV, test CSV.
arguments <- commandArgs(trailingOnly = TRUE)
invisible(loadNamespace(arguments[1]))
read <- function(path) read.csv(path, stringsAsFactors = TRUE, na.strings = "")
train <- read(arguments[2])
features <- setdiff(names(train), c("time", "event"))
# Levels become their codes in training, which grf needs. randomForestSRC takes no blanks, and gets medians.
numbers <- function(table) {
  column <- function(name) {
    values <- if (is.factor(train[[name]])) match(table[[name]], levels(train[[name]])) else table[[name]]
    middle <- median(as.numeric(train[[name]]), na.rm = TRUE)
    if (arguments[1] == "grf") values else replace(values, is.na(values), middle)
  }
  as.data.frame(sapply(features, column))
}
Surv <- survival::Surv
seconds <- system.time(model <- if (arguments[1] == "grf") {
  grf::survival_forest(numbers(train), train$time, train$event, num.trees = 500, seed = 1)
} else {
  randomForestSRC::rfsrc(Surv(time, event) ~ ., cbind(numbers(train), train[c("time", "event")]), ntree = 500, seed = -1)
})[["elapsed"]]

test <- read(arguments[3])
predicted <- predict(model, numbers(test))
risk <- if (arguments[1] == "grf") rowSums(1 - predicted$predictions) else predicted$predicted
concordance <- survival::concordance(Surv(test$time, test$event) ~ risk, reverse = TRUE)$concordance
cat(sprintf('{"seconds": %f, "concordance": %f}\n', seconds, concordance))
