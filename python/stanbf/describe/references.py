"""The works that a methods paragraph can cite, each under its citation."""

REFERENCES = {
    "Carpenter et al., 2017": "Carpenter, B., Gelman, A., Hoffman, M. D., Lee, D., Goodrich, B., Betancourt, M., "
    "Brubaker, M., Guo, J., Li, P., & Riddell, A. (2017). Stan: A probabilistic programming language. "
    "Journal of Statistical Software, 76(1), 1-32.",
    "Cornuet et al., 2012": "Cornuet, J.-M., Marin, J.-M., Mira, A., & Robert, C. P. (2012). Adaptive multiple "
    "importance sampling. Scandinavian Journal of Statistics, 39(4), 798-812.",
    "Dickey, 1971": "Dickey, J. M. (1971). The weighted likelihood ratio, linear hypotheses on normal location "
    "parameters. The Annals of Mathematical Statistics, 42(1), 204-223.",
    "Gelman, 2006": "Gelman, A. (2006). Prior distributions for variance parameters in hierarchical models. "
    "Bayesian Analysis, 1(3), 515-534.",
    "Gelman, 2008": "Gelman, A. (2008). Scaling regression inputs by dividing by two standard deviations. "
    "Statistics in Medicine, 27(15), 2865-2873.",
    "Gelman et al., 2020": "Gelman, A., Hill, J., & Vehtari, A. (2020). Regression and other stories. Cambridge "
    "University Press.",
    "Gronau et al., 2021": "Gronau, Q. F., Heck, D. W., Berkhout, S. W., Haaf, J. M., & Wagenmakers, E.-J. (2021). "
    "A primer on Bayesian model-averaged meta-analysis. Advances in Methods and Practices in Psychological Science, "
    "4(3).",
    "Gunel & Dickey, 1974": "Gunel, E., & Dickey, J. (1974). Bayes factors for independence in contingency tables. "
    "Biometrika, 61(3), 545-557.",
    "Hoffman & Gelman, 2014": "Hoffman, M. D., & Gelman, A. (2014). The No-U-Turn sampler: Adaptively setting path "
    "lengths in Hamiltonian Monte Carlo. Journal of Machine Learning Research, 15, 1593-1623.",
    "Jeffreys (1961)": "Jeffreys, H. (1961). Theory of probability (3rd ed.). Oxford University Press.",
    "Juárez & Steel, 2010": "Juárez, M. A., & Steel, M. F. J. (2010). Model-based clustering of non-Gaussian panel "
    "data based on skew-t distributions. Journal of Business & Economic Statistics, 28(1), 52-66.",
    "Klugkist et al., 2005": "Klugkist, I., Kato, B., & Hoijtink, H. (2005). Bayesian model selection using "
    "encompassing priors. Statistica Neerlandica, 59(1), 57-69.",
    "Kucharský et al., 2023": "Kucharský, Š., Wagenmakers, E.-J., van den Bergh, D., & Ly, A. (2023). Analytic "
    "posterior distribution and Bayes factor for Pearson partial correlations. Preprint.",
    "Lewandowski et al., 2009": "Lewandowski, D., Kurowicka, D., & Joe, H. (2009). Generating random correlation "
    "matrices based on vines and extended onion method. Journal of Multivariate Analysis, 100(9), 1989-2001.",
    "Liang et al., 2008": "Liang, F., Paulo, R., Molina, G., Clyde, M. A., & Berger, J. O. (2008). Mixtures of g "
    "priors for Bayesian variable selection. Journal of the American Statistical Association, 103(481), 410-423.",
    "Ly et al., 2016": "Ly, A., Verhagen, J., & Wagenmakers, E.-J. (2016). Harold Jeffreys's default Bayes factor "
    "hypothesis tests: Explanation, extension, and application in psychology. Journal of Mathematical Psychology, 72, "
    "19-32.",
    "Meng & Wong, 1996": "Meng, X.-L., & Wong, W. H. (1996). Simulating ratios of normalizing constants via a simple "
    "identity: A theoretical exploration. Statistica Sinica, 6(4), 831-860.",
    "Roualdes et al., 2023": "Roualdes, E. A., Ward, B., Carpenter, B., Seyboldt, A., & Axen, S. D. (2023). "
    "BridgeStan: Efficient in-memory access to the methods of a Stan model. Journal of Open Source Software, 8(87), "
    "5236.",
    "Rouder et al., 2009": "Rouder, J. N., Speckman, P. L., Sun, D., Morey, R. D., & Iverson, G. (2009). Bayesian t "
    "tests for accepting and rejecting the null hypothesis. Psychonomic Bulletin & Review, 16(2), 225-237.",
    "Rouder et al., 2012": "Rouder, J. N., Morey, R. D., Speckman, P. L., & Province, J. M. (2012). Default Bayes "
    "factors for ANOVA designs. Journal of Mathematical Psychology, 56(5), 356-374.",
    "Simpson et al., 2017": "Simpson, D., Rue, H., Riebler, A., Martins, T. G., & Sørbye, S. H. (2017). Penalising "
    "model component complexity: A principled, practical approach to constructing priors. Statistical Science, "
    "32(1), 1-28.",
    "van Doorn et al., 2018": "van Doorn, J., Ly, A., Marsman, M., & Wagenmakers, E.-J. (2018). Bayesian inference "
    "for Kendall's rank correlation coefficient. The American Statistician, 72(4), 303-308.",
    "Vehtari et al., 2017": "Vehtari, A., Gelman, A., & Gabry, J. (2017). Practical Bayesian model evaluation using "
    "leave-one-out cross-validation and WAIC. Statistics and Computing, 27(5), 1413-1432.",
    "Vehtari et al., 2021": "Vehtari, A., Gelman, A., Simpson, D., Carpenter, B., & Bürkner, P.-C. (2021). "
    "Rank-normalization, folding, and localization: An improved R-hat for assessing convergence of MCMC. "
    "Bayesian Analysis, 16(2), 667-718.",
    "Westfall et al., 1997": "Westfall, P. H., Johnson, W. O., & Utts, J. M. (1997). A Bayesian perspective on the "
    "Bonferroni adjustment. Biometrika, 84(2), 419-427.",
}
