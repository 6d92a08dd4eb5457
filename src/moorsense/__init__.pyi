"""The one list of what moorsense exports. Type checkers read it, and `__init__.py` loads it lazily."""

from .assessing import assess as assess
from .assessing_units import assess_monitor as assess_monitor
from .campaign.plan import CampaignOptions as CampaignOptions
from .campaign.running import run_campaign as run_campaign
from .campaign.store import Campaign as Campaign, open_campaign as open_campaign
from .errors import InputError as InputError
from .estimation.records import fuse as fuse
from .floater.description import Floater as Floater
from .floater.hydrodynamics import build_floater as build_floater
from .floater.loading import (
    init_floater as init_floater,
    load_floater as load_floater,
    write_floater as write_floater,
)
from .forecast.outlook import (
    Outlook as Outlook,
    OutlookOptions as OutlookOptions,
    compute_outlook as compute_outlook,
)
from .forecast.steps import Forecast as Forecast, read_forecast as read_forecast
from .forecasting import outlook as outlook
from .hydro.coefficients import Coefficients as Coefficients
from .integrity.assessment import Assessment as Assessment, compute_assessment as compute_assessment
from .integrity.failure.fitting import fit_failure as fit_failure
from .integrity.failure.model import FailureModel as FailureModel, load_failure_model as load_failure_model
from .integrity.failure.scores import FailureScore as FailureScore, failure_score as failure_score
from .integrity.failure.trials import (
    FailureTrial as FailureTrial,
    TrialOptions as TrialOptions,
    try_detector as try_detector,
)
from .integrity.options import AssessOptions as AssessOptions
from .monitor import RunningMonitor as RunningMonitor, run_monitor as run_monitor
from .monitor.config import MonitorConfig as MonitorConfig, load_monitor_config as load_monitor_config
from .monitor.storage.export import stored_log as stored_log, stored_record as stored_record
from .ocean.conditions import (
    Change as Change,
    Current as Current,
    RecordedWaves as RecordedWaves,
    RegularWaves as RegularWaves,
    SeaState as SeaState,
    Wind as Wind,
)
from .ocean.metocean import Metocean as Metocean, read_metocean as read_metocean
from .records.merging.joining import join_records as join_records
from .records.merging.reading import read_records as read_records
from .records.options import ReadOptions as ReadOptions
from .records.reading import read_record as read_record
from .records.record import make_record as make_record
from .records.summary import RecordSummary as RecordSummary, inspect_record as inspect_record
from .records.writing import record_table as record_table, write_record as write_record
from .report.assessment.farm import UnitSummary as UnitSummary
from .report.evaluation import write_evaluation_report as write_evaluation_report
from .report.floater import write_floater_report as write_floater_report
from .report.notebook import plot as plot
from .report.seastate import write_seastate_report as write_seastate_report
from .report.text_table import TextTable as TextTable
from .seastate.datasets.labels import Labels as Labels, read_labels as read_labels
from .seastate.directional import write_spectra as write_spectra
from .seastate.evaluation import compare_seastate as compare_seastate
from .seastate.fitting import SeaStateFit as SeaStateFit, fit_seastate as fit_seastate
from .seastate.model import SeaStateModel as SeaStateModel, load_seastate_model as load_seastate_model
from .seastate.prediction import predict_seastate as predict_seastate
from .seastate.scores import SeaStateScore as SeaStateScore, seastate_scores as seastate_scores
from .sensors.current_tables import read_current as read_current, with_current as with_current
from .sensors.level_tables import read_levels as read_levels, with_levels as with_levels
from .simulation.response import LinearResponse as LinearResponse, linear_response as linear_response
from .simulation.sensor_log import sensor_log as sensor_log
from .simulation.simulate import simulate as simulate
from .studies.demo import run_demo as run_demo
from .studies.seastate import run_seastate_study as run_seastate_study
from .studies.skewness import run_skewness_study as run_skewness_study
from .tension.calibration.calibrating import Calibration as Calibration, calibrate as calibrate
from .tension.estimator import Estimator as Estimator
from .tension.evaluation import Evaluation as Evaluation, evaluate_tension as evaluate_tension
from .tension.fitting import fit_tension as fit_tension
from .tension.methods.hybrid import HybridModel as HybridModel
from .tension.methods.lstm import LstmModel as LstmModel
from .tension.models import load_model as load_model
from .tension.prediction import make_estimator as make_estimator, predict_tension as predict_tension

__version__: str
from .floater.built_ins import built_in_floaters as built_in_floaters
